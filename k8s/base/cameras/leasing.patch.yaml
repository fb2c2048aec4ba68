apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: main
          env:
            - name: BYRE_MEDIA_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis-media:6379
            # A container that restarts in its pod takes its cameras back at once.
            - name: BYRE_REPLICA
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
