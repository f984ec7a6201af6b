nodepools:
  - {name: default}
classes:
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}
  - {name: normal, policy: FAIR_SHARE, nodepool: default, default: true, guarantee: {memory: 128GiB}}
