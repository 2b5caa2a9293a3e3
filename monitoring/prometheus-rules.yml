# For scrape jobs whose name begins with "jsched", one for each installation. See docs/operating/metrics.md.
# Counters are each instance's own, so they are summed. Every instance reports the fleet's gauges, so those take max.
groups:
  - name: jsched-service
    rules:
      - alert: JschedUnreachable
        expr: max by (job) (up{job=~"jsched.*"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No instance of {{ $labels.job }} can be scraped.
          description: Start an instance, or check the scrape's token. While none runs, no build is accepted.

      - alert: JschedInstanceDown
        expr: up{job=~"jsched.*"} == 0 and on (job) max by (job) (up) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} does not answer scrapes.'
          description: Start it again. The other instances carry on meanwhile.

      - alert: JschedNoLeader
        expr: max by (job) (jsched_leader) == 0 and max by (job) (jsched_database_up) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No instance of {{ $labels.job }} leads.
          description: Builds are neither placed nor followed. Read the logs, and check that every instance is scraped.

      - alert: JschedLeaderFlapping
        expr: sum by (job) (increase(jsched_leader_terms_total[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: The leader of {{ $labels.job }} keeps changing.
          description: Look for a slow database, or for instances that are short of CPU.

      - alert: JschedDatabaseAway
        expr: jsched_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The database does not answer {{ $labels.instance }}.
          description: Bring MySQL back. Until then the instance answers 503.

      - alert: JschedRedisAway
        expr: jsched_redis_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Redis does not answer {{ $labels.instance }}.
          description: Bring Redis back; an empty one will do. Dispatch pauses while the leader is without it.

      - alert: JschedLoopFailing
        expr: jsched_loop_failing == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has trouble {{ $labels.loop }}.'
          description: Run "jsched doctor" for the item and the cause.

      - alert: JschedMetricsIncomplete
        expr: max by (job, collector) (jsched_collector_up) == 0 and on (job) max by (job) (jsched_database_up) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No instance can read the {{ $labels.collector }} metrics.
          description: The alerts that need them can't fire. Look for a slow database.

  - name: jsched-builds
    rules:
      - alert: JschedControllerDown
        expr: |
          max by (job, controller) (jsched_controller_state{state="down"}) == 1
          unless max by (job, controller) (jsched_controller_drained) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Controller {{ $labels.controller }} is down.
          description: Restart Jenkins or mend the network. Drain it if it is meant to be away.

      - alert: JschedNoCapacity
        expr: |
          max by (job) (jsched_backlog_builds) > 0
          unless max by (job) (jsched_controller_slots{use=~"busy|free"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Builds wait, none runs, and no slot is free.
          description: GET /api/v1/queue/lanes says why. Add or resume controllers.

      - alert: JschedBacklogOld
        expr: max by (job, tenant) (jsched_backlog_oldest_age_seconds) > 1800
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A build of {{ $labels.tenant }} has waited {{ $value | humanizeDuration }}.
          description: GET /api/v1/queue/lanes says why it waits.

      - alert: JschedBacklogFull
        expr: sum by (job) (rate(jsched_builds_refused_total{reason="backlog_full"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Submissions are refused at a backlog limit.
          description: Add controllers, cancel builds, or raise backlogLimit.

      - alert: JschedDispatchSlow
        expr: histogram_quantile(0.95, sum by (job, le) (rate(jsched_dispatch_seconds_bucket[10m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of builds hold a slot for 5 s before their trigger leaves.
          description: Look for a slow controller or database.

      - alert: JschedBuildsLost
        expr: sum by (job, tenant) (increase(jsched_builds_finished_total{status="lost"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A build of {{ $labels.tenant }} was lost, and is not run again.
          description: GET /api/v1/builds?status=lost lists them. Find out how far each got.

      - alert: JschedManyReruns
        expr: sum by (job) (increase(jsched_reruns_total{cause=~"lost|refused"}[30m])) > 20
        labels: { severity: warning }
        annotations:
          summary: Controllers have lost or refused over 20 attempts in 30 minutes.
          description: The builds' attempts name the controller and the reason.

      - alert: JschedWebhooksLate
        expr: max by (job) (jsched_webhooks_oldest_age_seconds) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A webhook has been pending for {{ $value | humanizeDuration }}.
          description: GET /api/v1/deliveries?status=pending shows the receiver and its error.

      - alert: JschedWebhooksGivenUp
        expr: sum by (job) (increase(jsched_webhook_tries_total{outcome="given_up"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: A webhook was given up.
          description: GET /api/v1/deliveries?status=failed lists them, and each can be sent again.
