# Example alerts for Berth, scraped as job "berth". A standby answers with the leader's
# figures, so each rule takes the maximum over instances.
groups:
  - name: berth
    rules:
      - alert: BerthDown
        expr: max(up{job="berth"}) == 0 or absent(up{job="berth"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No instance answers. Running jobs carry on, and nothing new is placed.

      - alert: BerthInstanceDown
        expr: up{job="berth"} == 0 and on () max(up{job="berth"}) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is down or cannot reach the leader."

      - alert: BerthLeaderFlapping
        expr: max(changes(berth_leader_epoch[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: The lease keeps changing hands. Look at the database's health.

      - alert: BerthSlowCommits
        expr: max(histogram_quantile(0.99, rate(berth_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits take over a second. Look at the database's disk.

      - alert: BerthOverloaded
        expr: max(rate(berth_api_refusals_total{status="429"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls are being refused with 429.

      - alert: BerthMissedWakeUp
        expr: max(increase(berth_missed_wakeups_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: A job waited longer than it had to, and the sweep mended that. It is a fault in Berth, so please report it.

      - alert: BerthJobsNeedAnAdmin
        expr: max by (class, code) (berth_waiting_jobs{action_by="admin"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs in class {{ $labels.class }} wait for an admin: {{ $labels.code }}."

      - alert: BerthLongWait
        expr: max by (class, code) (berth_longest_wait_seconds{action_by!~"user|admin"}) > 86400
        labels: {severity: info}
        annotations:
          summary: "A job in class {{ $labels.class }} has waited over a day: {{ $labels.code }}."

      - alert: BerthMachinesDown
        expr: max by (nodepool) (berth_machines{state="down"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} machines in nodepool {{ $labels.nodepool }} are down."

      - alert: BerthSickMachines
        expr: max by (nodepool, why) (berth_sick_machines) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} machines in nodepool {{ $labels.nodepool }} cannot start work, or keep failing it: see 'berth machines'."

      - alert: BerthOutputNotStored
        expr: sum by (why) (increase(berth_output_unstored_bytes_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Jobs' output is being left on machines for want of room ({{ $labels.why }}); the log names the users."

      - alert: BerthNoticesFailing
        expr: sum(increase(berth_notices_total{result="failed"}[90m])) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: The notify command keeps failing; the log has its output.

      - alert: BerthGuaranteeNotCovered
        expr: max(berth_uncovered_guarantees) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Some nodepool's classes are guaranteed more than it has.
