nodepools:
  - {name: default}
classes:
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true, hold_after: 5m}
  - {name: normal, policy: FAIR_SHARE, nodepool: default, default: true, guarantee: {memory: 128GiB}}
