# A barn in the hub's cluster, which reaches the cameras over a VPN. Copy this folder for each.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byre-home-farm
images:
  - {name: byre, newName: registry.example/byre, newTag: 0.2.0}
resources: [../../barn]
# With the Prometheus operator:
# components: [../../components/monitors]
