apiVersion: apps/v1
kind: Deployment
metadata:
  name: redis-media
spec:
  strategy: {type: Recreate}  # two at once would each get some of the clients
  selector:
    matchLabels: {app.kubernetes.io/name: redis-media}
  template:
    metadata:
      labels: {app.kubernetes.io/name: redis-media}
    spec:
      containers:
        - name: main
          image: redis
          command: [redis-server]
          args: [
            --save, "",
            --appendonly, "no",
            --maxmemory-policy, allkeys-lru,
            --maxmemory, 768mb,
            --bind, 0.0.0.0,
            --requirepass, $(REDIS_PASSWORD),
            --protected-mode, "yes",  # should the password be empty
          ]
          resources:
            requests: {cpu: 20m, memory: 320Mi}
            limits: {memory: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis-media
spec:
  selector: {app.kubernetes.io/name: redis-media}
  ports:
    - {name: redis, port: 6379}
