global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: byre
    # notify gives the metrics that name a barn only to a token.
    authorization:
      credentials_file: /run/keys/prometheus
    dns_sd_configs:
      - names: [ingest, mhi, classify, notify, clip, deliver, train]
        type: A
        port: 8470
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: process}
      - {replacement: local, target_label: site}
