# What every site has.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, redis-events.yaml, network.yaml]
labels:
  - pairs: {app.kubernetes.io/component: common}
    includeTemplates: true
