apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis-media
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: redis-media}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [ingest, mhi, classify, relay]}
      ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-redis-media
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [ingest, mhi, classify, relay]}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: redis-media}
      ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-cameras
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: ingest}
  policyTypes: [Egress]
  egress:
    # Narrow this to the cameras' subnet.
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
