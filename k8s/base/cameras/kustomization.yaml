# From cameras to events and clips.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [ingest.yaml, mhi.yaml, classify.yaml, clip.yaml, redis-media.yaml, network.yaml]
labels:
  - pairs: {app.kubernetes.io/component: cameras}
    includeTemplates: true
patches:
  - target: {name: ingest|mhi|classify}
    path: leasing.patch.yaml
