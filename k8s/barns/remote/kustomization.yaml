# A barn on a small cluster of its own. Copy this folder for each.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byre-hill-farm
images:
  - {name: byre, newName: registry.example/byre, newTag: 0.2.0}
resources: [../../barn]
components: [../../components/remote]
