apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: mhi
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: mhi}
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 700m}
  behavior:
    # A camera that changes hands starts its tracks afresh, so be slow either way.
    scaleUp: {stabilizationWindowSeconds: 180}
    scaleDown: {stabilizationWindowSeconds: 3600}
