apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-store
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [ingest, classify, clip, notify, deliver, train, backup]}
  policyTypes: [Egress]
  egress:
    # Add a `to` once you know where your S3 is. The last two are MinIO's and SeaweedFS's.
    - ports: [{port: 443}, {port: 9000}, {port: 8333}]
