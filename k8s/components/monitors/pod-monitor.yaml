apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: byre
spec:
  selector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [ingest, mhi, classify, clip, relay, deliver, train]
  podMetricsEndpoints:
    - port: http
      interval: 30s
      relabelings:
        - {targetLabel: job, replacement: byre}
        - {targetLabel: site, sourceLabels: [__meta_kubernetes_namespace]}
        - {targetLabel: process, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_name]}
