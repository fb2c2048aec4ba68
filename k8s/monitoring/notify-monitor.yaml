apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: notify
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: notify}
  podMetricsEndpoints:
    - port: http
      interval: 30s
      # Metrics that name a barn are given only to a token.
      authorization:
        credentials: {name: metrics, key: token}
      relabelings:
        - {targetLabel: job, replacement: byre}
        - {targetLabel: site, sourceLabels: [__meta_kubernetes_namespace]}
        - {targetLabel: process, replacement: notify}
