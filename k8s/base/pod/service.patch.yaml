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
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: byre, key: REDIS_PASSWORD}
            - name: BYRE_EVENTS_REDIS_URL
              value: redis://:$(REDIS_PASSWORD)@redis-events:6379
          ports:
            - {name: http, containerPort: 8470}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 300  # notify listens only once it has migrated the database
          # It never asks Redis or the database, whose outage no restart would mend.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
