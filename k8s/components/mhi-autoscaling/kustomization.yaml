# For a site with more cameras than one core can follow: a replica of mhi uses one core at most.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [autoscaler.yaml]
