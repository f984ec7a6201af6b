allotment: 2TiB
nodepools:
  - {name: default, quantum: 1GiB}
  - {name: bigmem, parent: default, host_pattern: "big-.*"}
  - {name: gpu, host_pattern: "gpu-.*"}
  - {name: analytics, host_pattern: "calc-.*"}
  - {name: lab, host_pattern: "lab-.*"}
  - {name: services, selector: {role: services}}
  - {name: serving, host_pattern: "serve-.*"}
  - {name: batch, host_pattern: "batch-.*"}
  - {name: cloud, host_pattern: "cloud-.*"}
classes:
  - {name: reserve, policy: RESERVE, nodepool: default, default: true}
  - {name: fixed, policy: FIXED_SHARE, nodepool: default, default: true}
  - {name: normal, policy: FAIR_SHARE, nodepool: default, default: true, preempt_grace: 10s}
  - {name: bigmem, extends: fixed, nodepool: bigmem}
  - {name: nightly, extends: fixed, paused: true}
  - {name: burst, extends: fixed, nodepool: cloud}

  - {name: training, extends: fixed, nodepool: gpu, hold_after: 0s, hold_patience: 7d}
  - {name: gpu-trial, extends: fixed, nodepool: gpu, limit: {gpu: 2}}

  - {name: production, extends: normal, nodepool: analytics, weight: 200, preempt_grace: 20s}
  - {name: research, extends: production, weight: 100}
  - {name: urgent, extends: fixed, nodepool: analytics}

  - {name: lab, extends: fixed, nodepool: lab}
  - {name: sweep, extends: normal, nodepool: lab, limit: {cpu: 8}}
  - {name: spark, extends: normal, nodepool: lab, limit: {memory: 32GiB}, max_driver_share: 0.25}
  - {name: pipeline, extends: normal, nodepool: lab, initialization_cap: 2}

  - {name: web, extends: fixed, nodepool: services, guarantee: {memory: 48GiB}, hold_after: 7d}
  - {name: tools, extends: fixed, nodepool: services, hold_after: 7d}
  - {name: serving, extends: fixed, nodepool: serving}
  - {name: batch, extends: fixed, nodepool: batch}
teams:
  - {name: science, weight: 300}
  - {name: genomics, parent: science, weight: 200, users: [ann]}
  - {name: language, parent: science, limit: {gpu: 16}, users: [mei]}
  - {name: product, weight: 200, users: [bob, raj]}
  - {name: students, weight: 50, limit: {memory: 4GiB}, users: [kim, lee]}
users:
  - {name: kim, limit: {jobs: 1}}
  - {name: ivy, allotment: 32GiB}
