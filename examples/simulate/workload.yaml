jobs:
  # A steady stream of builds.
  - {count: 240, every: 2m, runs_for: 25m, user: ann, class: fixed, resources: {memory: 24GiB, cpu: 4}, time_limit: 30m}
  # Two elastic analyses, which use whatever is spare.
  - {runs_for: 20m, user: bob, class: normal, processes: 80, resources: {memory: 8GiB, cpu: 1}}
  - {at: 1h, runs_for: 20m, user: cho, class: normal, processes: 40, resources: {memory: 16GiB, cpu: 2}}
  # Training runs that need most of the large machine.
  - {at: 30m, count: 3, every: 2h, runs_for: 90m, user: dev, class: fixed, resources: {memory: 200GiB, cpu: 16, gpu: 4}, time_limit: 2h}
