apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-hub
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: relay}
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: byre-hub}
          podSelector:
            matchLabels: {app.kubernetes.io/name: notify}
      ports: [{port: 8470}]
