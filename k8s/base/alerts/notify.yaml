apiVersion: apps/v1
kind: Deployment
metadata:
  name: notify
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: notify}
  template:
    metadata:
      labels: {app.kubernetes.io/name: notify}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: notify}
      containers:
        - name: main
          image: byre
          args: [serve, notify]
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 768Mi}
          env:
            - name: BYRE_API_TOKEN
              valueFrom:
                secretKeyRef: {name: byre, key: BYRE_API_TOKEN}
            # So that links say https behind an ingress, whose address is not known here.
            - {name: FORWARDED_ALLOW_IPS, value: "*"}
          lifecycle:
            preStop:
              sleep: {seconds: 5}  # until the ingress has stopped sending requests here
---
apiVersion: v1
kind: Service
metadata:
  name: notify
spec:
  selector: {app.kubernetes.io/name: notify}
  ports:
    - {name: http, port: 8470}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: notify
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: notify}
  minReplicas: 2
  # Replicas share the requests, but write to the database one at a time.
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 600m}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: notify
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: notify}
