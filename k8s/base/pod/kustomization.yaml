# What all pods have in common. Each site names its own image of Byre, so it is upgraded alone.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - {name: redis, newTag: 8.8-alpine}
patches:
  - target: {kind: Deployment|StatefulSet|Job}
    path: restricted.patch.yaml
  - target: {kind: Deployment|StatefulSet, name: redis-.*}
    path: redis.patch.yaml
  - target: {kind: Deployment, name: ingest|mhi|classify|clip|relay|notify|deliver|train}
    path: service.patch.yaml
labels:
  - pairs: {app.kubernetes.io/part-of: byre}
    includeTemplates: true
