apiVersion: apps/v1
kind: Deployment
metadata:
  name: relay
spec:
  strategy: {type: Recreate}  # it alone writes the barn's config
  selector:
    matchLabels: {app.kubernetes.io/name: relay}
  template:
    metadata:
      labels: {app.kubernetes.io/name: relay}
    spec:
      containers:
        - name: main
          image: byre
          args: [serve, relay]
          resources:
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 512Mi}
          env:
            - {name: BYRE_HUB_URL, value: "http://notify.byre-hub.svc:8470"}
            - name: BYRE_HUB_TOKEN
              valueFrom:
                secretKeyRef: {name: byre, key: BYRE_HUB_TOKEN}
            - name: BYRE_MEDIA_REDIS_URL  # only to report on it
              value: redis://:$(REDIS_PASSWORD)@redis-media:6379
