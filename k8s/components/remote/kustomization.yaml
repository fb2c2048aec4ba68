# For a barn on a cluster of its own: it dials out to the hub, and pushes its metrics.
# Set the hub's address here and that of your Prometheus in agent.yml, once for all barns.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [agent.yaml, services.yaml, network.yaml]
configMapGenerator:
  - name: agent
    files: [agent.yml]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: relay
      spec:
        template:
          spec:
            containers:
              - name: main
                env:
                  - {name: BYRE_HUB_URL, value: "https://hub.example"}
