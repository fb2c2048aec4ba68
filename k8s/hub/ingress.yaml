# Of the cluster's default class. It leaves out /metrics and the probes.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: notify
spec:
  tls:
    - {hosts: [hub.example], secretName: tls}
  rules:
    - host: hub.example
      http:
        paths:
          - path: /
            pathType: Exact
            backend: &notify
              service: {name: notify, port: {name: http}}
          - {path: /app, pathType: Prefix, backend: *notify}
          - {path: /api, pathType: Prefix, backend: *notify}
          - {path: /relay, pathType: Prefix, backend: *notify}
