# For a site with no relay: the config is a ConfigMap, and clips are in S3.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment|Job, name: ingest|mhi|classify|clip|notify|deliver|train|migrate}
    path: central.patch.yaml
resources: [network.yaml]
