# What every barn runs. An overlay in ../barns gives it a namespace; its token says which it is.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base/common, ../base/cameras, relay.yaml, network.yaml]
components: [volume, ../base/pod]
