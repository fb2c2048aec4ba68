apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: notify
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: notify}
  policyTypes: [Ingress]
  ingress:
    # The API is for anyone who has a token.
    - ports: [{port: 8470}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-database
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [notify, deliver, migrate, backup]}
  policyTypes: [Egress]
  egress:
    # Add a `to` once you know where your PostgreSQL is.
    - ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: to-recipients
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [notify, deliver, migrate, backup]}
  policyTypes: [Egress]
  egress:
    # The internet, where a hosted database may also be, on any port. A receiver on a private
    # address needs a rule of its own.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
