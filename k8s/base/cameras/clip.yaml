apiVersion: apps/v1
kind: Deployment
metadata:
  name: clip
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: clip}
  template:
    metadata:
      labels: {app.kubernetes.io/name: clip}
    spec:
      containers:
        - name: main
          image: byre
          args: [worker, clip]
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 768Mi}
