# From events to people and programs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [notify.yaml, deliver.yaml, train.yaml, migrate.yaml, backup.yaml, network.yaml]
labels:
  - pairs: {app.kubernetes.io/component: alerts}
    includeTemplates: true
patches:
  - target: {kind: Deployment|Job, name: notify|deliver|migrate}
    path: database.patch.yaml
