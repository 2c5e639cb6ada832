# promtool test rules monitoring/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: nothing fires on a busy installation with a few bad receivers and one restart
    interval: 1m
    input_series:
      - series: 'up{job="hookline", instance="a:3000"}'
        values: 1x120
      - series: 'up{job="hookline", instance="b:3000"}'
        values: 1x120
      - series: 'up{job="another", instance="a:3000"}'
        values: 0x120
      - series: 'hookline_collector_up{job="hookline", instance="a:3000", source="postgres"}'
        values: 1x120
      - series: 'hookline_collector_up{job="hookline", instance="a:3000", source="kafka"}'
        values: 1x120
      - series: 'hookline_delivery_overdue_seconds{job="hookline", instance="a:3000", held_by="nothing"}'
        values: 2x120
      - series: 'hookline_delivery_overdue_seconds{job="hookline", instance="a:3000", held_by="pause"}'
        values: 3600+60x120
      - series: 'hookline_delivery_overdue_seconds{job="hookline", instance="a:3000", held_by="breaker"}'
        values: 3600+60x120
      - series: 'hookline_delivery_overdue_seconds{job="hookline", instance="a:3000", held_by="receiver"}'
        values: 3600+60x120
      - series: 'hookline_delivery_overdue_seconds{job="hookline", instance="a:3000", held_by="rate_limit"}'
        values: 3600+60x120
      - series: 'hookline_consumer_lag_records{job="hookline", instance="a:3000", stage="sources"}'
        values: 200x120
      - series: 'hookline_consumer_lag_records{job="hookline", instance="a:3000", stage="delivery"}'
        values: 50000x120
      - series: 'hookline_records_total{job="hookline", instance="a:3000", result="accepted"}'
        values: 0+6000x120
      - series: 'hookline_records_total{job="hookline", instance="a:3000", result="rejected"}'
        values: 7x120
      - series: 'hookline_dead_letters_total{job="hookline", instance="a:3000"}'
        values: 500+0.2x120
      - series: 'hookline_open_breakers{job="hookline", instance="a:3000"}'
        values: 5x120
      - series: 'hookline_webhooks{job="hookline", instance="a:3000", state="healthy"}'
        values: 95x120
      - series: 'hookline_webhooks{job="hookline", instance="a:3000", state="failing"}'
        values: 5x120
      - series: 'hookline_delivery_latency_seconds_bucket{job="hookline", instance="a:3000", le="0.1"}'
        values: 0+5900x120
      - series: 'hookline_delivery_latency_seconds_bucket{job="hookline", instance="a:3000", le="60"}'
        values: 0+6000x120
      - series: 'hookline_delivery_latency_seconds_bucket{job="hookline", instance="a:3000", le="+Inf"}'
        values: 0+6000x120
      - series: 'hookline_oldest_open_delivery_age_seconds{job="hookline", instance="a:3000"}'
        values: 100000+60x120
      - series: 'hookline_sweeper_repairs_total{job="hookline", instance="a:3000"}'
        values: 0x30 40x90
      - series: 'hookline_rebalances_total{job="hookline", instance="a:3000"}'
        values: 5x30 10x90
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[2h])
        eval_time: 2h
        exp_samples: []
      - expr: ALERTS
        eval_time: 2h
        exp_samples: []

  - name: a process stops answering
    interval: 1m
    input_series:
      - series: 'up{job="hookline", instance="a:3000"}'
        values: 1x4 0x10
    alert_rule_test:
      - { alertname: HooklineProcessDown, eval_time: 6m, exp_alerts: [] }
      - alertname: HooklineProcessDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: hookline, instance: 'a:3000', severity: critical }
            exp_annotations:
              summary: a:3000 does not answer.

  - name: the only retry process goes
    interval: 1m
    input_series:
      - series: 'up{job="hookline", instance="a:3000"}'
        values: 1x20
      - series: 'hookline_collector_up{job="hookline", instance="b:3000", source="kafka"}'
        values: 1x4 stale
    alert_rule_test:
      - { alertname: HooklineRetryRoleMissing, eval_time: 8m, exp_alerts: [] }
      - alertname: HooklineRetryRoleMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: No process with the retry role is scraped, so retries may not run and most alerts are blind.

  - name: one retry process loses Kafka, and then the other
    interval: 1m
    input_series:
      - series: 'hookline_collector_up{job="hookline", instance="a:3000", source="kafka"}'
        values: 0x20
      - series: 'hookline_collector_up{job="hookline", instance="b:3000", source="kafka"}'
        values: 1x9 0x10
      - series: 'hookline_collector_up{job="hookline", instance="a:3000", source="postgres"}'
        values: 1x20
    alert_rule_test:
      - { alertname: HooklineServerUnreadable, eval_time: 9m, exp_alerts: [] }
      - alertname: HooklineServerUnreadable
        eval_time: 13m
        exp_alerts:
          - exp_labels: { job: hookline, source: kafka, severity: critical }
            exp_annotations:
              summary: Hookline gets no timely answer from kafka.

  - name: deliveries stop going out
    interval: 1m
    input_series:
      - series: 'hookline_delivery_overdue_seconds{job="hookline", instance="a:3000", held_by="nothing"}'
        values: 0+60x20
    alert_rule_test:
      - { alertname: HooklineDeliveriesOverdue, eval_time: 9m, exp_alerts: [] }
      - alertname: HooklineDeliveriesOverdue
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: A delivery has been due for 12m 0s, and its webhook does not hold it back.

  - name: ingest stops with a few records waiting
    interval: 1m
    input_series:
      - series: 'hookline_consumer_lag_records{job="hookline", instance="a:3000", stage="sources"}'
        values: 3x30
      - series: 'hookline_records_total{job="hookline", instance="a:3000", result="accepted"}'
        values: 0+10x10 100x20
    alert_rule_test:
      - { alertname: HooklineIngestStalled, eval_time: 12m, exp_alerts: [] }
      - alertname: HooklineIngestStalled
        eval_time: 22m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: 3 records wait on the source topics, and none is being taken in.

  - name: ingest falls behind, and two retry processes report it
    interval: 1m
    input_series:
      - series: 'hookline_consumer_lag_records{job="hookline", instance="a:3000", stage="sources"}'
        values: 0+2000x20
      - series: 'hookline_consumer_lag_records{job="hookline", instance="b:3000", stage="sources"}'
        values: 0+2000x20
    alert_rule_test:
      - { alertname: HooklineIngestBehind, eval_time: 14m, exp_alerts: [] }
      - alertname: HooklineIngestBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hookline, stage: sources, severity: warning }
            exp_annotations:
              summary: Ingest is 40000 records behind on sources.

  - name: two processes write dead letters
    interval: 1m
    input_series:
      - series: 'hookline_dead_letters_total{job="hookline", instance="a:3000"}'
        values: 0x20 1+1x30
      - series: 'hookline_dead_letters_total{job="hookline", instance="b:3000"}'
        values: 0x20 1+1x30
    alert_rule_test:
      - { alertname: HooklineDeadLettersGrowing, eval_time: 23m, exp_alerts: [] }
      - alertname: HooklineDeadLettersGrowing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: hookline, severity: warning }
            exp_annotations:
              summary: 30 dead letters in 15 minutes.

  - name: a publisher starts to send invalid events
    interval: 1m
    input_series:
      - series: 'hookline_records_total{job="hookline", instance="a:3000", result="rejected"}'
        values: 0x20 2+2x30
    alert_rule_test:
      - { alertname: HooklineRecordsRejected, eval_time: 20m, exp_alerts: [] }
      - alertname: HooklineRecordsRejected
        eval_time: 40m
        exp_alerts:
          - exp_labels: { job: hookline, severity: warning }
            exp_annotations:
              summary: 30 events were rejected in 15 minutes.

  - name: two of ten receivers fail, and then eight
    interval: 1m
    input_series:
      - series: 'hookline_open_breakers{job="hookline", instance="a:3000"}'
        values: 2x9 8x10
      - series: 'hookline_webhooks{job="hookline", instance="a:3000", state="healthy"}'
        values: 8x9 2x10
      - series: 'hookline_webhooks{job="hookline", instance="a:3000", state="failing"}'
        values: 2x9 8x10
      - series: 'hookline_webhooks{job="hookline", instance="a:3000", state="disabled"}'
        values: 100x20
    alert_rule_test:
      - { alertname: HooklineManyBreakersOpen, eval_time: 9m, exp_alerts: [] }
      - alertname: HooklineManyBreakersOpen
        eval_time: 16m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: 8 breakers are open, which is over a fifth of the running webhooks.

  - name: every delivery takes over 10 s
    interval: 1m
    input_series:
      - series: 'hookline_delivery_latency_seconds_bucket{job="hookline", instance="a:3000", le="10"}'
        values: 0x30
      - series: 'hookline_delivery_latency_seconds_bucket{job="hookline", instance="a:3000", le="60"}'
        values: 0+100x30
      - series: 'hookline_delivery_latency_seconds_bucket{job="hookline", instance="a:3000", le="+Inf"}'
        values: 0+100x30
    alert_rule_test:
      - { alertname: HooklineDeliveriesSlow, eval_time: 10m, exp_alerts: [] }
      - alertname: HooklineDeliveriesSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hookline, severity: warning }
            exp_annotations:
              summary: The median time from publishing to delivery is 35s.

  - name: a tenant's events wait to be matched
    interval: 1m
    input_series:
      - series: 'hookline_oldest_matching_event_age_seconds{job="hookline", instance="a:3000"}'
        values: 0+60x30
    alert_rule_test:
      - { alertname: HooklineMatchingBehind, eval_time: 10m, exp_alerts: [] }
      - alertname: HooklineMatchingBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hookline, severity: warning }
            exp_annotations:
              summary: An event from 20m 0s ago has yet to get all its deliveries.

  - name: a delivery stays open for days
    interval: 1m
    input_series:
      - series: 'hookline_oldest_open_delivery_age_seconds{job="hookline", instance="a:3000"}'
        values: 345600+60x90
    alert_rule_test:
      - { alertname: HooklineOldOpenDelivery, eval_time: 30m, exp_alerts: [] }
      - alertname: HooklineOldOpenDelivery
        eval_time: 90m
        exp_alerts:
          - exp_labels: { job: hookline, severity: info }
            exp_annotations:
              summary: An event from 4d 1h 30m 0s ago still has an open delivery.

  - name: tickets keep getting lost
    interval: 1m
    input_series:
      - series: 'hookline_sweeper_repairs_total{job="hookline", instance="a:3000"}'
        values: 0+1x40
    alert_rule_test:
      - { alertname: HooklineTicketsLost, eval_time: 20m, exp_alerts: [] }
      - alertname: HooklineTicketsLost
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: hookline, severity: warning }
            exp_annotations:
              summary: The sweeper keeps finding deliveries whose tickets were lost.

  - name: a consumer keeps rejoining
    interval: 1m
    input_series:
      - series: 'hookline_rebalances_total{job="hookline", instance="a:3000"}'
        values: 0+1x40
    alert_rule_test:
      - { alertname: HooklineConsumersUnstable, eval_time: 20m, exp_alerts: [] }
      - alertname: HooklineConsumersUnstable
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: hookline, severity: warning }
            exp_annotations:
              summary: Consumers have kept rejoining their groups for 30 minutes.

  - name: a source has a gap
    interval: 1m
    input_series:
      - series: 'hookline_source_gaps{job="hookline", instance="a:3000"}'
        values: 0x10 1x20
    alert_rule_test:
      - { alertname: HooklineSourceGap, eval_time: 5m, exp_alerts: [] }
      - alertname: HooklineSourceGap
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: Kafka lost records before Hookline read them. Run `hookline sources gaps`, have them published again, and acknowledge each gap.

  - name: lag nears the retention of a source
    interval: 1m
    input_series:
      - series: 'hookline_source_records_near_expiry{job="hookline", instance="a:3000", topic="orders"}'
        values: 0x10 50x20
    alert_rule_test:
      - { alertname: HooklineSourceNearExpiry, eval_time: 12m, exp_alerts: [] }
      - alertname: HooklineSourceNearExpiry
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical, topic: orders }
            exp_annotations:
              summary: Retention will soon remove unread records of orders. Raise it, and add or mend ingest processes.

  - name: a partition loses its leader
    interval: 1m
    input_series:
      - series: 'hookline_leaderless_partitions{job="hookline", instance="a:3000"}'
        values: 0x10 1x20
    alert_rule_test:
      - { alertname: HooklinePartitionLeaderless, eval_time: 12m, exp_alerts: [] }
      - alertname: HooklinePartitionLeaderless
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: A partition that Hookline uses has no leader. `hookline doctor` names it. Start the broker that holds it.

  - name: a partition cannot be read
    interval: 1m
    input_series:
      - series: 'hookline_failed_reads_total{job="hookline", instance="a:3000"}'
        values: 0x10 60+60x20
    alert_rule_test:
      - { alertname: HooklinePartitionUnreadable, eval_time: 13m, exp_alerts: [] }
      - alertname: HooklinePartitionUnreadable
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: A partition keeps failing to be read. /health/ready names it and the cause, such as a missing ACL.

  - name: Postgres turns read-only
    interval: 1m
    input_series:
      - series: 'hookline_postgres_writable{job="hookline", instance="a:3000"}'
        values: 1x10 0x20
    alert_rule_test:
      - { alertname: HooklinePostgresRefusesWrites, eval_time: 12m, exp_alerts: [] }
      - alertname: HooklinePostgresRefusesWrites
        eval_time: 16m
        exp_alerts:
          - exp_labels: { job: hookline, severity: critical }
            exp_annotations:
              summary: Postgres does not take Hookline's writes, so events wait. Run `hookline doctor`, which says what to mend.

  - name: a fault of Hookline's own fires while it lasts, and a single one does not
    interval: 1m
    input_series:
      - series: 'hookline_own_faults_total{job="hookline", instance="a:3000"}'
        values: 0x4 1x9 13+12x9 121x10
    alert_rule_test:
      - { eval_time: 7m, alertname: HooklineCannotSend, exp_alerts: [] }
      - eval_time: 20m
        alertname: HooklineCannotSend
        exp_alerts:
          - exp_labels: { severity: critical, job: hookline }
            exp_annotations:
              summary: Hookline cannot make the requests of some deliveries, so they wait. Run `hookline doctor`, which says what to mend.
      - { eval_time: 30m, alertname: HooklineCannotSend, exp_alerts: [] }

  - name: an expired portal link is left open, and later someone guesses keys
    interval: 1m
    input_series:
      - series: 'hookline_refused_keys_total{job="hookline", instance="a:3000", reason="expired"}'
        values: 0+60x40
      - series: 'hookline_refused_keys_total{job="hookline", instance="a:3000", reason="invalid"}'
        values: 0x20 60+60x20
    alert_rule_test:
      - { eval_time: 20m, alertname: HooklineKeysRefused, exp_alerts: [] }
      - eval_time: 35m
        alertname: HooklineKeysRefused
        exp_alerts:
          - exp_labels: { severity: warning, job: hookline }
            exp_annotations:
              summary: 300 calls with a wrong key in 5 minutes.
