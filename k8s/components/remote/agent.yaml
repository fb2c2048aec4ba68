apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: main
          image: prom/prometheus:v3.5.0
          command: [prometheus]
          args:
            - --agent
            - --config.file=/etc/agent/agent.yml
            - --storage.agent.path=/wal
            - --web.listen-address=0.0.0.0:9090
          env:
            - name: SITE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: web, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /-/ready, port: web}
          livenessProbe:
            httpGet: {path: /-/healthy, port: web}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/agent, readOnly: true}
            - {name: token, mountPath: /etc/remote-write, readOnly: true}
            - {name: wal, mountPath: /wal}
      volumes:
        - name: config
          configMap: {name: agent}
        - name: token
          secret:
            secretName: byre
            items: [{key: REMOTE_WRITE_TOKEN, path: token}]
        - name: wal
          emptyDir: {sizeLimit: 1Gi}
