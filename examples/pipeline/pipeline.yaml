# Counts the steps that the Collatz rule takes from each of 10,000 numbers, and finds the longest run.
# Thirty of the tasks need more memory than they ask for. README.md shows what to do about it.
jobs:
  - name: prepare
    script: |
      mkdir -p results
      echo 1000000 > results/offset

  - name: sweep
    after: [{name: prepare}]
    array: 0-9999
    max_running: 50
    script_file: sweep.sh
    args: [results/offset]

  - name: merge
    after: [{name: sweep}]
    script_file: merge.sh
