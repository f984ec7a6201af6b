machines:
  - {name: node1, resources: {memory: 64GiB, cpu: 16}}
  - {name: node2, resources: {memory: 64GiB, cpu: 16}}
  - {name: node3, resources: {memory: 128GiB, cpu: 32}}
  - {name: gpu1, resources: {memory: 256GiB, cpu: 32, gpu: 4}, labels: {model: A100}}
