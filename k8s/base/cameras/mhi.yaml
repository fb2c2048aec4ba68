apiVersion: apps/v1
kind: Deployment
metadata:
  name: mhi
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: mhi}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mhi}
    spec:
      containers:
        - name: main
          image: byre
          args: [serve, mhi]
          resources:
            requests: {cpu: 400m, memory: 512Mi}
            limits: {memory: 1Gi}
