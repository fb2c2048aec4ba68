# Takes in what the barns' relays send, and alerts. It watches no camera itself.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byre-hub
images:
  - {name: byre, newName: registry.example/byre, newTag: 0.2.0}
resources: [../base/common, ../base/alerts, ingress.yaml]
components:
  - ../base/pod
  - ../base/central
  # With the Prometheus operator:
  # - ../components/monitors
  # - ../monitoring
configMapGenerator:
  - name: config
    files: [byre.yaml]
    options: {disableNameSuffixHash: true}  # an edit needs no restart
