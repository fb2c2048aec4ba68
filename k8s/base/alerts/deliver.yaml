apiVersion: apps/v1
kind: Deployment
metadata:
  name: deliver
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: deliver}
  template:
    metadata:
      labels: {app.kubernetes.io/name: deliver}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: deliver}
      containers:
        - name: main
          image: byre
          args: [worker, deliver]
          resources:
            requests: {cpu: 50m, memory: 192Mi}
            limits: {memory: 768Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: deliver
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: deliver}
