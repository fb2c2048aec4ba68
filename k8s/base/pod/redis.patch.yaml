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
          ports:
            - {name: redis, containerPort: 6379}
          # The port opens before the log is loaded, and clients wait out the loading.
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: redis}
            failureThreshold: 6
