# All of Byre in one namespace, for cameras that the cluster can reach itself.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byre
images:
  - {name: byre, newName: registry.example/byre, newTag: 0.2.0}
resources: [common, cameras, alerts]
components: [pod, central]
configMapGenerator:
  - name: config
    files: [byre.yaml]
    options: {disableNameSuffixHash: true}  # an edit needs no restart
