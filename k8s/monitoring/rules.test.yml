# For `promtool test rules`. Each check lists all of that alert's firing instances.
rule_files: [rules.yml]
tests:
  - name: a camera goes blind; a blip and a silent barn's cameras do not count
    interval: 1m
    input_series:
      - {series: 'byre_camera_watching{barn="a",camera="north",instance="1"}', values: 1x9 0x20}
      - {series: 'byre_camera_watching{barn="a",camera="north",instance="2"}', values: 1x9 0x20}
      - {series: 'byre_camera_watching{barn="a",camera="blip"}', values: 1x12 0x2 1x15}
      - {series: 'byre_barn_silent_seconds{barn="a"}', values: 20x30}
      - {series: 'byre_camera_watching{barn="b",camera="yard"}', values: 1x9 0x20}
      - {series: 'byre_barn_silent_seconds{barn="b"}', values: 20x8 80+60x21}
    alert_rule_test:
      - {eval_time: 14m, alertname: ByreCameraBlind, exp_alerts: []}
      - eval_time: 15m
        alertname: ByreCameraBlind
        exp_alerts:
          - exp_labels: {barn: a, camera: north, severity: warning}
            exp_annotations:
              summary: Camera north in a is not watching
              action: >-
                The Cameras page says whether it is offline, frozen or covered. Have the farmer
                check its power, cable and lens, and watch that pen by eye meanwhile.
      - {eval_time: 12m, alertname: ByreBarnSilent, exp_alerts: []}
      - eval_time: 13m
        alertname: ByreBarnSilent
        exp_alerts:
          - exp_labels: {barn: b, severity: critical}
            exp_annotations:
              summary: Nothing has come from b for 5m 20s
              action: >-
                Ring the farm, which gets no alerts now, and ask about its power and uplink. If both
                work, read the logs of its relay and ingest. Keep its volumes, which hold unsent
                mounts.
      - {eval_time: 30m, alertname: ByreBarnsUnknown, exp_alerts: []}
      - eval_time: 45m
        alertname: ByreBarnsUnknown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No camera's state is known, so a blind barn would go unnoticed
              action: >-
                Check that notify and its database are up, that byre.yaml lists a camera, and that
                Prometheus scrapes notify with a viewer's token.

  - name: lag grows at one site, and only peaks at another
    interval: 1m
    input_series:
      - {series: 'byre_stream_lag_seconds{site="a",reader="mhi"}', values: 0+2x20}
      - {series: 'byre_stream_lag_seconds{site="b",reader="mhi"}', values: 0x8 30x2 0x10}
      - {series: 'byre_dropped_total{site="a",reader="mhi"}', values: 0+60x20}
      - {series: 'byre_dropped_total{site="b",reader="mhi"}', values: 0x8 120x12}
      - {series: 'byre_overloaded{site="a"}', values: 0x5 1x15}
      - {series: 'byre_overloaded{site="b"}', values: 0x8 1x1 0x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: ByreLagGrowing, exp_alerts: []}
      - eval_time: 11m
        alertname: ByreLagGrowing
        exp_alerts:
          - exp_labels: {site: a, reader: mhi, severity: warning}
            exp_annotations:
              summary: mhi at a is 22s behind
              action: >-
                Add a replica if the box has a core to spare. Otherwise give each camera an
                analysis_url, or set BYRE_MOTION_ONLY.
      - eval_time: 13m
        alertname: ByreFramesDropped
        exp_alerts:
          - exp_labels: {site: a, reader: mhi, severity: warning}
            exp_annotations:
              summary: mhi at a is shedding its input, and may miss mounts
              action: >-
                The box is short of CPU. Add a replica or a core, or lower the size and frame rate
                of the cameras' sub-streams.
      - eval_time: 13m
        alertname: ByreOverloaded
        exp_alerts:
          - exp_labels: {site: a, severity: warning}
            exp_annotations:
              summary: a keeps up only by leaving out its time budgets
              action: Add a replica of mhi or a core, or give cameras an analysis_url.

  - name: a barn's relay cannot send
    interval: 1m
    input_series:
      - {series: 'byre_queue_oldest_seconds{site="a",queue="mounts"}', values: 0+60x30}
      - {series: 'byre_queue_oldest_seconds{site="a",queue="activity"}', values: 0+60x30}
      - {series: 'byre_queue_oldest_seconds{site="b",queue="activity"}', values: 90x30}
      - {series: 'byre_relay_shed_total{site="a",kind="activity"}', values: 0x24 500x5}
      - {series: 'byre_relay_shed_total{site="a",kind="clips"}', values: 0x30}
    alert_rule_test:
      - {eval_time: 2m, alertname: ByreMountsWaiting, exp_alerts: []}
      - eval_time: 3m
        alertname: ByreMountsWaiting
        exp_alerts:
          - exp_labels: {site: a, severity: critical}
            exp_annotations:
              summary: A mount has waited 3m 0s at a
              action: >-
                At a barn, read the relay's log and check its token and uplink. At the hub, read
                notify's log and check the database. The mount is kept until it is stored.
      - {eval_time: 20m, alertname: ByreBacklogGrowing, exp_alerts: []}
      - eval_time: 21m
        alertname: ByreBacklogGrowing
        exp_alerts:
          - exp_labels: {site: a, queue: activity, severity: warning}
            exp_annotations:
              summary: The activity queue at a is 21m 0s behind
              action: >-
                This clears by itself after an outage. If it keeps growing, check the uplink's speed
                at a barn, or the database and the clip store at the hub.
      - eval_time: 25m
        alertname: ByreRelayShedding
        exp_alerts:
          - exp_labels: {site: a, kind: activity, severity: warning}
            exp_annotations:
              summary: a has deleted unsent activity to keep room for mounts
              action: >-
                Get its relay through to the hub, or give it more disk and Redis memory.

  - name: a dead letter waits until it is replayed; one failed job is no alert
    interval: 1m
    input_series:
      - {series: 'byre_dead_letters_waiting{site="a"}', values: 0 1x9 0x9}
      - {series: 'byre_jobs_total{site="a",role="clip",outcome="failed"}', values: 0+1x20}
      - {series: 'byre_jobs_total{site="a",role="train",outcome="failed"}', values: 0 1x19}
    alert_rule_test:
      - eval_time: 6m
        alertname: ByreDeadLetters
        exp_alerts:
          - exp_labels: {site: a, severity: warning}
            exp_annotations:
              summary: Messages were set aside at a, and one may be a mount
              action: >-
                Run `byre dead-letters` there to see why. Once the cause is gone, run `byre
                dead-letters --replay all`.
      - {eval_time: 11m, alertname: ByreDeadLetters, exp_alerts: []}
      - eval_time: 16m
        alertname: ByreJobsFailing
        exp_alerts:
          - exp_labels: {site: a, role: clip, severity: warning}
            exp_annotations:
              summary: clip jobs keep failing at a
              action: >-
                Read that worker's log, and check that it reaches the clip store and the database.

  - name: a receiver stays down through retries five minutes apart; another fails once
    interval: 1m
    input_series:
      - {series: 'byre_deliveries_total{channel="webhook",outcome="failed"}', values: 0 1x4 2x4 3x4 4x4}
      - {series: 'byre_deliveries_total{channel="person",outcome="failed"}', values: 0 1x19}
      - {series: 'byre_outbox_oldest_seconds', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: ByreDeliveriesFailing, exp_alerts: []}
      - eval_time: 16m
        alertname: ByreDeliveriesFailing
        exp_alerts:
          - exp_labels: {channel: webhook, severity: critical}
            exp_annotations:
              summary: Deliveries to a webhook keep failing
              action: >-
                The delivery log names the recipient and the error. Mend its address in byre.yaml,
                then run `byre test-alert`. Deliveries are retried for three days.
      - {eval_time: 16m, alertname: ByreAlertsStuck, exp_alerts: []}

  - name: the deliver worker is gone
    interval: 1m
    input_series:
      - {series: 'byre_outbox_oldest_seconds', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: ByreAlertsStuck, exp_alerts: []}
      - eval_time: 5m
        alertname: ByreAlertsStuck
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Alerts are waiting, and nothing is trying to send them
              action: >-
                Restart the deliver worker, and check that it reaches Redis and the database.

  - name: a pod vanishes; a lost replica of two and a site that is cut off are no such alert
    interval: 1m
    input_series:
      - {series: 'up{job="byre",site="a",process="mhi"}', values: 1x4 stale}
      - {series: 'up{job="byre",site="a",process="ingest",instance="1"}', values: 1x20}
      - {series: 'up{job="byre",site="a",process="ingest",instance="2"}', values: 1x4 0x15}
      - {series: 'up{job="byre",site="b",process="mhi"}', values: 1x2}
      - {series: 'process_start_time_seconds{job="byre",site="a",process="clip"}', values: 1x2 2x2 3x2 4x10}
      - {series: 'process_start_time_seconds{job="byre",site="a",process="ingest"}', values: 1x2 2x16}
    alert_rule_test:
      - {eval_time: 9m, alertname: ByreProcessDown, exp_alerts: []}
      - eval_time: 18m
        alertname: ByreProcessDown
        exp_alerts:
          - exp_labels: {site: a, process: mhi, severity: critical}
            exp_annotations:
              summary: No mhi is running at a
              action: >-
                Read its last log. A mistake in byre.yaml, or a missing secret, is named there in
                one line.
      - eval_time: 10m
        alertname: ByreProcessRestarting
        exp_alerts:
          - exp_labels: {site: a, process: clip, severity: warning}
            exp_annotations:
              summary: clip keeps restarting at a
              action: >-
                Read its last log. If it was killed for memory, raise its limit.

  - name: Redis fails or fills; one with no limit is never full
    interval: 1m
    input_series:
      - {series: 'byre_redis_working{site="a",server="media"}', values: 1 0x9}
      - {series: 'byre_redis_working{site="a",server="events"}', values: 1x10}
      - {series: 'byre_redis_memory_bytes{site="a",server="events"}', values: 90x10}
      - {series: 'byre_redis_memory_limit_bytes{site="a",server="events"}', values: 100x10}
      - {series: 'byre_redis_memory_bytes{site="b",server="events"}', values: 90x10}
      - {series: 'byre_redis_memory_limit_bytes{site="b",server="events"}', values: 0x10}
    alert_rule_test:
      - eval_time: 3m
        alertname: ByreRedisDown
        exp_alerts:
          - exp_labels: {site: a, server: media, severity: critical}
            exp_annotations:
              summary: The media Redis at a is down or cannot write
              action: >-
                Read its log, and check its disk. Never delete the events server's volume, which
                holds unsent mounts.
      - eval_time: 5m
        alertname: ByreRedisFilling
        exp_alerts:
          - exp_labels: {site: a, server: events, severity: warning}
            exp_annotations:
              summary: The events Redis at a is 90% full
              action: >-
                Find the reader that is behind on the Pipeline dashboard. If none is, raise
                maxmemory and the container's limit together.

  - name: disks fill; other people's volumes are not ours
    interval: 1m
    input_series:
      - {series: 'byre_disk_free_bytes{site="a"}', values: 5x15}
      - {series: 'byre_disk_size_bytes{site="a"}', values: 100x15}
      - {series: 'byre_disk_free_bytes{site="b"}', values: 50x15}
      - {series: 'byre_disk_size_bytes{site="b"}', values: 100x15}
      - {series: 'kubelet_volume_stats_available_bytes{namespace="byre-a",persistentvolumeclaim="data"}', values: 5x15}
      - {series: 'kubelet_volume_stats_capacity_bytes{namespace="byre-a",persistentvolumeclaim="data"}', values: 100x15}
      - {series: 'kubelet_volume_stats_available_bytes{namespace="shop",persistentvolumeclaim="data"}', values: 5x15}
      - {series: 'kubelet_volume_stats_capacity_bytes{namespace="shop",persistentvolumeclaim="data"}', values: 100x15}
    alert_rule_test:
      - {eval_time: 9m, alertname: ByreDiskLow, exp_alerts: []}
      - eval_time: 10m
        alertname: ByreDiskLow
        exp_alerts:
          - exp_labels: {site: a, severity: warning}
            exp_annotations:
              summary: The disk at a is 5% free
              action: >-
                Enlarge it, or lower retention.clip_gb. At a barn with a relay, clips pile up only
                while the uplink is down or too slow.
      - eval_time: 10m
        alertname: ByreVolumeLow
        exp_alerts:
          - exp_labels: {namespace: byre-a, persistentvolumeclaim: data, severity: warning}
            exp_annotations:
              summary: data in byre-a is 5% free
              action: >-
                Enlarge the claim. The events Redis takes no new mount while its volume is full.
