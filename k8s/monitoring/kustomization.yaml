# For the hub, with the Prometheus operator: notify's metrics, the rules, and the dashboards in
# a ConfigMap that Grafana's sidecar finds by its label.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [notify-monitor.yaml, prometheus-rule.yaml]
configMapGenerator:
  - name: dashboards
    files:
      - byre-fleet.json=dashboards/fleet.json
      - byre-pipeline.json=dashboards/pipeline.json
      - byre-herd.json=dashboards/herd.json
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
