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
            - name: BYRE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: byre, key: BYRE_DATABASE_URL}
