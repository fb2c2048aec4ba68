# Headless, so that the agent finds each replica through DNS and needs no rights in the cluster.
apiVersion: v1
kind: Service
metadata:
  name: ingest
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: ingest}
---
apiVersion: v1
kind: Service
metadata:
  name: mhi
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: mhi}
---
apiVersion: v1
kind: Service
metadata:
  name: classify
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: classify}
---
apiVersion: v1
kind: Service
metadata:
  name: clip
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: clip}
---
apiVersion: v1
kind: Service
metadata:
  name: relay
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: relay}
