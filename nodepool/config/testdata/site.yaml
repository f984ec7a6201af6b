allotment: 512GiB
nodepools:
  - name: gpu
    parent: main
    hosts: [node7, '1001']
    selector: {model: A100, tier: '1'}
  - name: main
    quantum: 15GiB
  - name: big
    parent: gpu
    host_pattern: big-.*|node7
  - name: lab
    host_pattern: .*-lab
classes:
  - name: base
    abstract: true
    nodepool: main
    weight: 50
    users: [ann, bob]
    limit: {memory: 1TiB, gpu: 0}
    max_time: 2d
  - name: normal
    extends: base
    policy: FAIR_SHARE
    default: true
    default_resources: {cpu: 0.5}
    max_driver_share: 0.29
  - name: open
    extends: normal
    policy: FIXED_SHARE
    nodepool: lab
    priority: 0
    paused: false
    users: []
    limit: {}
    guarantee: {memory: 64GiB}
    max_processes: 0
users:
  - {name: ann, allotment: 1TiB}
  - {name: 'null', allotment: 0B}
