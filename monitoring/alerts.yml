# docs/monitoring.md says what to do about each alert. Scrape all processes of one installation in one job
# whose name starts with "hookline". Counters are summed, since each process counts its own work. Of gauges
# the maximum is taken, since every retry process reports the whole installation.
groups:
  - name: hookline
    rules:
      - alert: HooklineProcessDown
        expr: up{job=~"hookline.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer.'

      - alert: HooklineRetryRoleMissing
        expr: max by (job) (up{job=~"hookline.*"}) unless on (job) hookline_collector_up
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No process with the retry role is scraped, so retries may not run and most alerts are blind.

      - alert: HooklineServerUnreadable
        expr: max by (job, source) (hookline_collector_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Hookline gets no timely answer from {{ $labels.source }}.

      - alert: HooklineSourceGap
        expr: max by (job) (hookline_source_gaps) > 0
        labels: { severity: critical }
        annotations:
          summary: Kafka lost records before Hookline read them. Run `hookline sources gaps`, have them published again, and acknowledge each gap.

      - alert: HooklineSourceNearExpiry
        expr: max by (job, topic) (hookline_source_records_near_expiry) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Retention will soon remove unread records of {{ $labels.topic }}. Raise it, and add or mend ingest processes.

      - alert: HooklinePartitionLeaderless
        expr: max by (job) (hookline_leaderless_partitions) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A partition that Hookline uses has no leader. `hookline doctor` names it. Start the broker that holds it.

      - alert: HooklinePartitionUnreadable
        expr: sum by (job) (increase(hookline_failed_reads_total[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A partition keeps failing to be read. /health/ready names it and the cause, such as a missing ACL.

      - alert: HooklinePostgresRefusesWrites
        expr: |
          min by (job) (hookline_postgres_writable) == 0
          or on (job) sum by (job) (increase(hookline_failed_writes_total[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Postgres does not take Hookline's writes, so events wait. Run `hookline doctor`, which says what to mend.

      - alert: HooklineCannotSend
        expr: sum by (job) (increase(hookline_own_faults_total[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Hookline cannot make the requests of some deliveries, so they wait. Run `hookline doctor`, which says what to mend.

      - alert: HooklineDeliveriesOverdue
        expr: max by (job) (hookline_delivery_overdue_seconds{held_by="nothing"}) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A delivery has been due for {{ $value | humanizeDuration }}, and its webhook does not hold it back.

      - alert: HooklineIngestStalled
        expr: |
          max by (job) (hookline_consumer_lag_records{stage="sources"}) > 0
          unless on (job) sum by (job) (rate(hookline_records_total[5m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} records wait on the source topics, and none is being taken in.'

      - alert: HooklineIngestBehind
        expr: max by (job, stage) (hookline_consumer_lag_records{stage=~"sources|replay"}) > 10000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Ingest is {{ $value }} records behind on {{ $labels.stage }}.

      - alert: HooklineDeadLettersGrowing
        expr: sum by (job) (increase(hookline_dead_letters_total[15m])) > 10
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | printf "%.0f" }} dead letters in 15 minutes.'

      - alert: HooklineRecordsRejected
        expr: sum by (job) (increase(hookline_records_total{result="rejected"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | printf "%.0f" }} events were rejected in 15 minutes.'

      - alert: HooklineManyBreakersOpen
        expr: |
          max by (job) (hookline_open_breakers) >= 3
          and max by (job) (hookline_open_breakers)
            > 0.2 * sum by (job) (max by (job, state) (hookline_webhooks{state=~"healthy|failing"}))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} breakers are open, which is over a fifth of the running webhooks.'

      - alert: HooklineDeliveriesSlow
        expr: |
          histogram_quantile(0.5, sum by (job, le) (rate(hookline_delivery_latency_seconds_bucket[5m]))) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The median time from publishing to delivery is {{ $value | humanizeDuration }}.

      - alert: HooklineMatchingBehind
        expr: max by (job) (hookline_oldest_matching_event_age_seconds) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An event from {{ $value | humanizeDuration }} ago has yet to get all its deliveries.

      - alert: HooklineOldOpenDelivery
        expr: max by (job) (hookline_oldest_open_delivery_age_seconds) > 3 * 86400
        for: 1h
        labels: { severity: info }
        annotations:
          summary: An event from {{ $value | humanizeDuration }} ago still has an open delivery.

      - alert: HooklineTicketsLost
        expr: sum by (job) (increase(hookline_sweeper_repairs_total[15m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: The sweeper keeps finding deliveries whose tickets were lost.

      - alert: HooklineConsumersUnstable
        expr: sum by (job) (increase(hookline_rebalances_total[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Consumers have kept rejoining their groups for 30 minutes.

      - alert: HooklineKeysRefused
        expr: sum by (job) (increase(hookline_refused_keys_total{reason=~"invalid|slowed"}[5m])) > 50
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | printf "%.0f" }} calls with a wrong key in 5 minutes.'
