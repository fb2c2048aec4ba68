# The folder that a barn's processes share.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [claim.yaml]
patches:
  - target: {kind: Deployment, name: ingest|mhi|classify|clip|relay}
    path: mount.patch.yaml
  - target: {kind: Deployment, name: ingest|mhi|classify}
    path: wait.patch.yaml
