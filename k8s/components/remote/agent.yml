global:
  scrape_interval: 1m
  external_labels:
    site: ${SITE}
scrape_configs:
  - job_name: byre
    dns_sd_configs:
      - names: [ingest, mhi, classify, clip, relay]
        type: A
        port: 8470
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: process}
    metric_relabel_configs:
      # What no dashboard or rule reads stays off the uplink.
      - {source_labels: [__name__], regex: "python_.*|.*_created", action: drop}
remote_write:
  - url: https://metrics.example/api/v1/write
    authorization:
      credentials_file: /etc/remote-write/token
    metadata_config: {send: false}
    queue_config:
      # One connection, seldom used, so that mounts have the uplink.
      max_shards: 1
      batch_send_deadline: 30s
      max_backoff: 1m
