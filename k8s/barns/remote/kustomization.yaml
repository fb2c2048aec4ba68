# A barn on a small cluster of its own. Copy this folder for each.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: byre-hill-farm
resources: [../../barn]
components: [../../components/remote]
