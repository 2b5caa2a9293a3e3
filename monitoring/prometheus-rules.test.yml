# promtool test rules monitoring/prometheus-rules.test.yml
rule_files: [prometheus-rules.yml]
tests:
  - name: one instance goes, and then the other
    interval: 1m
    input_series:
      - series: up{job="jsched", instance="a"}
        values: 0x20
      - series: up{job="jsched", instance="b"}
        values: 1x9 0x10
      - series: up{job="node", instance="c"}
        values: 0x20
    alert_rule_test:
      - { eval_time: 4m, alertname: JschedInstanceDown, exp_alerts: [] }
      - eval_time: 6m
        alertname: JschedInstanceDown
        exp_alerts:
          - exp_labels: { job: jsched, instance: a, severity: warning }
            exp_annotations:
              summary: a does not answer scrapes.
              description: Start it again. The other instances carry on meanwhile.
      - { eval_time: 6m, alertname: JschedUnreachable, exp_alerts: [] }
      - eval_time: 12m
        alertname: JschedUnreachable
        exp_alerts:
          - exp_labels: { job: jsched, severity: critical }
            exp_annotations:
              summary: No instance of jsched can be scraped.
              description: Start an instance, or check the scrape's token. While none runs, no build is accepted.
      - { eval_time: 18m, alertname: JschedInstanceDown, exp_alerts: [] }

  - name: a change of leader is no alert, but having none is
    interval: 1m
    input_series:
      - series: jsched_leader{job="jsched", instance="a"}
        values: 1 1 0x10
      - series: jsched_leader{job="jsched", instance="b"}
        values: 0 0 0 1 1 0x7
      - series: jsched_database_up{job="jsched", instance="a"}
        values: 1x12
    alert_rule_test:
      - { eval_time: 2m, alertname: JschedNoLeader, exp_alerts: [] }
      - { eval_time: 3m, alertname: JschedNoLeader, exp_alerts: [] }
      - eval_time: 7m
        alertname: JschedNoLeader
        exp_alerts:
          - exp_labels: { job: jsched, severity: critical }
            exp_annotations:
              summary: No instance of jsched leads.
              description: Builds are neither placed nor followed. Read the logs, and check that every instance is scraped.

  - name: terms add up across instances
    interval: 1m
    input_series:
      - series: jsched_leader_terms_total{job="jsched", instance="a"}
        values: 0x9 1x9 1+1x4
      - series: jsched_leader_terms_total{job="jsched", instance="b"}
        values: 0x19 0+1x4
    alert_rule_test:
      - { eval_time: 19m, alertname: JschedLeaderFlapping, exp_alerts: [] }
      - eval_time: 24m
        alertname: JschedLeaderFlapping
        exp_alerts:
          - exp_labels: { job: jsched, severity: warning }
            exp_annotations:
              summary: The leader of jsched keeps changing.
              description: Look for a slow database, or for instances that are short of CPU.

  - name: the database's outage stands for what follows from it
    interval: 1m
    input_series:
      - series: jsched_database_up{job="jsched", instance="a"}
        values: 1 0x9 1x9
      - series: jsched_leader{job="jsched", instance="a"}
        values: 1 0x9 1x9
      - series: jsched_collector_up{job="jsched", instance="a", collector="fleet"}
        values: 1 0x19
    alert_rule_test:
      - { eval_time: 1m, alertname: JschedDatabaseAway, exp_alerts: [] }
      - eval_time: 8m
        alertname: JschedDatabaseAway
        exp_alerts:
          - exp_labels: { job: jsched, instance: a, severity: critical }
            exp_annotations:
              summary: The database does not answer a.
              description: Bring MySQL back. Until then the instance answers 503.
      - { eval_time: 8m, alertname: JschedNoLeader, exp_alerts: [] }
      - { eval_time: 8m, alertname: JschedMetricsIncomplete, exp_alerts: [] }
      - { eval_time: 18m, alertname: JschedDatabaseAway, exp_alerts: [] }
      - eval_time: 18m
        alertname: JschedMetricsIncomplete
        exp_alerts:
          - exp_labels: { job: jsched, collector: fleet, severity: warning }
            exp_annotations:
              summary: No instance can read the fleet metrics.
              description: The alerts that need them can't fire. Look for a slow database.

  - name: one instance loses Redis
    interval: 1m
    input_series:
      - series: jsched_redis_up{job="jsched", instance="a"}
        values: 1x5
      - series: jsched_redis_up{job="jsched", instance="b"}
        values: 1 0x4
    alert_rule_test:
      - { eval_time: 1m, alertname: JschedRedisAway, exp_alerts: [] }
      - eval_time: 3m
        alertname: JschedRedisAway
        exp_alerts:
          - exp_labels: { job: jsched, instance: b, severity: critical }
            exp_annotations:
              summary: Redis does not answer b.
              description: Bring Redis back; an empty one will do. Dispatch pauses while the leader is without it.

  - name: a loop keeps failing
    interval: 1m
    input_series:
      - series: jsched_loop_failing{job="jsched", instance="a", loop="dispatching"}
        values: 0 1x4
    alert_rule_test:
      - { eval_time: 2m, alertname: JschedLoopFailing, exp_alerts: [] }
      - eval_time: 4m
        alertname: JschedLoopFailing
        exp_alerts:
          - exp_labels: { job: jsched, instance: a, loop: dispatching, severity: warning }
            exp_annotations:
              summary: a has trouble dispatching.
              description: Run "jsched doctor" for the item and the cause.

  - name: a controller is told of once, whichever instances report it, and not while it is drained
    interval: 1m
    input_series:
      - series: jsched_controller_state{job="jsched", instance="a", controller="one", state="down"}
        values: 1x4 stale
      - series: jsched_controller_state{job="jsched", instance="b", controller="one", state="down"}
        values: 1x9
      - series: jsched_controller_state{job="jsched", instance="b", controller="two", state="down"}
        values: 1x9
      - series: jsched_controller_drained{job="jsched", instance="b", controller="one"}
        values: 0x9
      - series: jsched_controller_drained{job="jsched", instance="b", controller="two"}
        values: 1x9
    alert_rule_test:
      - { eval_time: 1m, alertname: JschedControllerDown, exp_alerts: [] }
      - eval_time: 3m
        alertname: JschedControllerDown
        exp_alerts:
          - exp_labels: { job: jsched, controller: one, severity: warning }
            exp_annotations:
              summary: Controller one is down.
              description: Restart Jenkins or mend the network. Drain it if it is meant to be away.
      - eval_time: 6m
        alertname: JschedControllerDown
        exp_alerts:
          - exp_labels: { job: jsched, controller: one, severity: warning }
            exp_annotations:
              summary: Controller one is down.
              description: Restart Jenkins or mend the network. Drain it if it is meant to be away.

  - name: a full fleet has capacity, and an unavailable one has none
    interval: 1m
    input_series:
      - series: jsched_backlog_builds{job="jsched", instance="a", tenant="web", place="hot"}
        values: 5x20
      - series: jsched_controller_slots{job="jsched", instance="a", controller="one", use="busy"}
        values: 2x9 0x10
      - series: jsched_controller_slots{job="jsched", instance="a", controller="one", use="unavailable"}
        values: 0x9 2x10
    alert_rule_test:
      - { eval_time: 9m, alertname: JschedNoCapacity, exp_alerts: [] }
      - eval_time: 16m
        alertname: JschedNoCapacity
        exp_alerts:
          - exp_labels: { job: jsched, severity: critical }
            exp_annotations:
              summary: Builds wait, none runs, and no slot is free.
              description: GET /api/v1/queue/lanes says why. Add or resume controllers.

  - name: the ages that instances report don't add up
    interval: 1m
    input_series:
      - series: jsched_backlog_oldest_age_seconds{job="jsched", instance="a", tenant="web"}
        values: 0+60x40
      - series: jsched_backlog_oldest_age_seconds{job="jsched", instance="b", tenant="web"}
        values: 0+60x40
    alert_rule_test:
      - { eval_time: 30m, alertname: JschedBacklogOld, exp_alerts: [] }
      - eval_time: 40m
        alertname: JschedBacklogOld
        exp_alerts:
          - exp_labels: { job: jsched, tenant: web, severity: warning }
            exp_annotations:
              summary: A build of web has waited 40m 0s.
              description: GET /api/v1/queue/lanes says why it waits.

  - name: only lasting refusals at a backlog limit count
    interval: 1m
    input_series:
      - series: jsched_builds_refused_total{job="jsched", instance="a", reason="invalid"}
        values: 0+9x40
      - series: jsched_builds_refused_total{job="jsched", instance="a", reason="backlog_full"}
        values: 0 5x19 5+5x19
    alert_rule_test:
      - { eval_time: 12m, alertname: JschedBacklogFull, exp_alerts: [] }
      - eval_time: 35m
        alertname: JschedBacklogFull
        exp_alerts:
          - exp_labels: { job: jsched, severity: warning }
            exp_annotations:
              summary: Submissions are refused at a backlog limit.
              description: Add controllers, cancel builds, or raise backlogLimit.

  - name: dispatch turns slow
    interval: 1m
    input_series:
      - series: jsched_dispatch_seconds_bucket{job="jsched", instance="a", le="5"}
        values: 0+10x20 200x24
      - series: jsched_dispatch_seconds_bucket{job="jsched", instance="a", le="10"}
        values: 0+10x45
      - series: jsched_dispatch_seconds_bucket{job="jsched", instance="a", le="+Inf"}
        values: 0+10x45
    alert_rule_test:
      - { eval_time: 20m, alertname: JschedDispatchSlow, exp_alerts: [] }
      - eval_time: 40m
        alertname: JschedDispatchSlow
        exp_alerts:
          - exp_labels: { job: jsched, severity: warning }
            exp_annotations:
              summary: Over 5% of builds hold a slot for 5 s before their trigger leaves.
              description: Look for a slow controller or database.

  - name: the first lost build shows, and a restart does not
    interval: 1m
    input_series:
      - series: jsched_builds_finished_total{job="jsched", instance="a", tenant="web", status="lost"}
        values: 0x4 1x19 0x9
      - series: jsched_builds_finished_total{job="jsched", instance="a", tenant="web", status="failed"}
        values: 0+1x35
    alert_rule_test:
      - { eval_time: 4m, alertname: JschedBuildsLost, exp_alerts: [] }
      - eval_time: 6m
        alertname: JschedBuildsLost
        exp_alerts:
          - exp_labels: { job: jsched, tenant: web, severity: warning }
            exp_annotations:
              summary: A build of web was lost, and is not run again.
              description: GET /api/v1/builds?status=lost lists them. Find out how far each got.
      - { eval_time: 27m, alertname: JschedBuildsLost, exp_alerts: [] }

  - name: reruns add up across leaders, and a drain's don't count
    interval: 1m
    input_series:
      - series: jsched_reruns_total{job="jsched", instance="a", cause="lost"}
        values: 0x4 12x15
      - series: jsched_reruns_total{job="jsched", instance="b", cause="refused"}
        values: 0x14 12x5
      - series: jsched_reruns_total{job="jsched", instance="a", cause="moved"}
        values: 0 50x19
    alert_rule_test:
      - { eval_time: 10m, alertname: JschedManyReruns, exp_alerts: [] }
      - eval_time: 20m
        alertname: JschedManyReruns
        exp_alerts:
          - exp_labels: { job: jsched, severity: warning }
            exp_annotations:
              summary: Controllers have lost or refused over 20 attempts in 30 minutes.
              description: The builds' attempts name the controller and the reason.

  - name: a webhook is late, and then given up
    interval: 1m
    input_series:
      - series: jsched_webhooks_oldest_age_seconds{job="jsched", instance="a"}
        values: 0+60x20 0x4
      - series: jsched_webhooks_oldest_age_seconds{job="jsched", instance="b"}
        values: 0+60x20 0x4
      - series: jsched_webhook_tries_total{job="jsched", instance="a", outcome="failed"}
        values: 0+1x25
      - series: jsched_webhook_tries_total{job="jsched", instance="a", outcome="given_up"}
        values: 0x20 1x4
    alert_rule_test:
      - { eval_time: 14m, alertname: JschedWebhooksLate, exp_alerts: [] }
      - eval_time: 20m
        alertname: JschedWebhooksLate
        exp_alerts:
          - exp_labels: { job: jsched, severity: warning }
            exp_annotations:
              summary: A webhook has been pending for 20m 0s.
              description: GET /api/v1/deliveries?status=pending shows the receiver and its error.
      - { eval_time: 20m, alertname: JschedWebhooksGivenUp, exp_alerts: [] }
      - { eval_time: 22m, alertname: JschedWebhooksLate, exp_alerts: [] }
      - eval_time: 22m
        alertname: JschedWebhooksGivenUp
        exp_alerts:
          - exp_labels: { job: jsched, severity: warning }
            exp_annotations:
              summary: A webhook was given up.
              description: GET /api/v1/deliveries?status=failed lists them, and each can be sent again.
