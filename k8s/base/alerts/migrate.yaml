apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  # A Job cannot be edited, so it must be gone by the next upgrade.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/name: migrate}
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: byre
          args: [migrate]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
