# Alerts for whoever runs Byre. After an edit, run generate.py and `promtool test rules rules.test.yml`.
# Each target needs the labels job="byre", site and process.
groups:
  # From the hub's database, so these need nothing from the barn that they speak of.
  - name: byre-barns
    rules:
      - alert: ByreCameraBlind
        expr: |
          max by (barn, camera) (byre_camera_watching) == 0
          unless on (barn) min by (barn) (byre_barn_silent_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Camera {{ $labels.camera }} in {{ $labels.barn }} is not watching"
          action: >-
            The Cameras page says whether it is offline, frozen or covered. Have the farmer check
            its power, cable and lens, and watch that pen by eye meanwhile.
      - alert: ByreBarnSilent
        expr: min by (barn) (byre_barn_silent_seconds) > 120
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Nothing has come from {{ $labels.barn }} for {{ $value | humanizeDuration }}"
          action: >-
            Ring the farm, which gets no alerts now, and ask about its power and uplink. If both
            work, read the logs of its relay and ingest. Keep its volumes, which hold unsent mounts.
      - alert: ByreBarnsUnknown
        expr: absent(byre_camera_watching)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No camera's state is known, so a blind barn would go unnoticed
          action: >-
            Check that notify and its database are up, that byre.yaml lists a camera, and that
            Prometheus scrapes notify with a viewer's token.

  - name: byre-pipeline
    rules:
      - alert: ByreLagGrowing
        expr: max by (site, reader) (byre_stream_lag_seconds{reader=~"mhi|classify"}) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reader }} at {{ $labels.site }} is {{ $value | humanizeDuration }} behind"
          action: >-
            Add a replica if the box has a core to spare. Otherwise give each camera an
            analysis_url, or set BYRE_MOTION_ONLY.
      - alert: ByreFramesDropped
        expr: sum by (site, reader) (rate(byre_dropped_total[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reader }} at {{ $labels.site }} is shedding its input, and may miss mounts"
          action: >-
            The box is short of CPU. Add a replica or a core, or lower the size and frame rate of
            the cameras' sub-streams.
      - alert: ByreOverloaded
        expr: max by (site) (avg_over_time(byre_overloaded[10m])) > 0.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} keeps up only by leaving out its time budgets"
          action: Add a replica of mhi or a core, or give cameras an analysis_url.
      - alert: ByreMountsWaiting
        expr: max by (site) (byre_queue_oldest_seconds{queue="mounts"}) > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A mount has waited {{ $value | humanizeDuration }} at {{ $labels.site }}"
          action: >-
            At a barn, read the relay's log and check its token and uplink. At the hub, read
            notify's log and check the database. The mount is kept until it is stored.
      - alert: ByreBacklogGrowing
        expr: max by (site, queue) (byre_queue_oldest_seconds{queue!="mounts"}) > 600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.queue }} queue at {{ $labels.site }} is {{ $value | humanizeDuration }} behind"
          action: >-
            This clears by itself after an outage. If it keeps growing, check the uplink's speed at
            a barn, or the database and the clip store at the hub.
      - alert: ByreRelayShedding
        expr: sum by (site, kind) (increase(byre_relay_shed_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} has deleted unsent {{ $labels.kind }} to keep room for mounts"
          action: Get its relay through to the hub, or give it more disk and Redis memory.
      - alert: ByreDeadLetters
        expr: max by (site) (byre_dead_letters_waiting) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Messages were set aside at {{ $labels.site }}, and one may be a mount"
          action: >-
            Run `byre dead-letters` there to see why. Once the cause is gone, run
            `byre dead-letters --replay all`.
      - alert: ByreJobsFailing
        expr: sum by (site, role) (increase(byre_jobs_total{outcome="failed"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.role }} jobs keep failing at {{ $labels.site }}"
          action: Read that worker's log, and check that it reaches the clip store and the database.

  - name: byre-delivery
    rules:
      - alert: ByreDeliveriesFailing
        # Retries come at least every 5 minutes, so the window always holds one.
        expr: sum by (channel) (increase(byre_deliveries_total{outcome="failed"}[10m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Deliveries to a {{ $labels.channel }} keep failing"
          action: >-
            The delivery log names the recipient and the error. Mend its address in byre.yaml, then
            run `byre test-alert`. Deliveries are retried for three days.
      - alert: ByreAlertsStuck
        expr: max(byre_outbox_oldest_seconds) > 120 unless sum(increase(byre_deliveries_total[10m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Alerts are waiting, and nothing is trying to send them
          action: Restart the deliver worker, and check that it reaches Redis and the database.

  - name: byre-machines
    rules:
      - alert: ByreProcessDown
        # A pod that is gone has no `up` at all. A whole site that is gone is ByreBarnSilent.
        expr: |
          group by (site, process) (last_over_time(up{job="byre"}[6h]))
          unless on (site, process) up{job="byre"} == 1
          and on (site) up{job="byre"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.process }} is running at {{ $labels.site }}"
          action: >-
            Read its last log. A mistake in byre.yaml, or a missing secret, is named there in one
            line.
      - alert: ByreProcessRestarting
        expr: max by (site, process) (changes(process_start_time_seconds{job="byre"}[30m])) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.process }} keeps restarting at {{ $labels.site }}"
          action: Read its last log. If it was killed for memory, raise its limit.
      - alert: ByreRedisDown
        expr: max by (site, server) (byre_redis_working) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.server }} Redis at {{ $labels.site }} is down or cannot write"
          action: >-
            Read its log, and check its disk. Never delete the events server's volume, which holds
            unsent mounts.
      - alert: ByreRedisFilling
        expr: |
          max by (site, server) (byre_redis_memory_bytes / (byre_redis_memory_limit_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.server }} Redis at {{ $labels.site }} is {{ $value | humanizePercentage }} full"
          action: >-
            Find the reader that is behind on the Pipeline dashboard. If none is, raise maxmemory
            and the container's limit together.
      - alert: ByreDiskLow
        expr: min by (site) (byre_disk_free_bytes / byre_disk_size_bytes) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk at {{ $labels.site }} is {{ $value | humanizePercentage }} free"
          action: >-
            Enlarge it, or lower retention.clip_gb. At a barn with a relay, clips pile up only
            while the uplink is down or too slow.
      - alert: ByreVolumeLow
        # From the kubelet, where the cluster's Prometheus scrapes it.
        expr: |
          min by (namespace, persistentvolumeclaim) (
            kubelet_volume_stats_available_bytes{namespace=~"byre.*"} / kubelet_volume_stats_capacity_bytes
          ) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.persistentvolumeclaim }} in {{ $labels.namespace }} is {{ $value | humanizePercentage }} free"
          action: Enlarge the claim. The events Redis takes no new mount while its volume is full.
