# A CronJob nests its pod too deeply for the patches that the other workloads share.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: backup
spec:
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 10800
      template:
        metadata:
          labels: {app.kubernetes.io/name: backup}
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            fsGroup: 10001
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: main
              image: byre
              args: [backup, --nightly, /data/backups]
              resources:
                requests: {cpu: 100m, memory: 192Mi}
                limits: {memory: 768Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              envFrom:
                - secretRef: {name: store}
              env:
                - name: BYRE_STORE_URL
                  valueFrom:
                    secretKeyRef: {name: store, key: BYRE_STORE_URL}
                - name: BYRE_DATABASE_URL
                  valueFrom:
                    secretKeyRef: {name: byre, key: BYRE_DATABASE_URL}
                - {name: BYRE_CONFIG, value: /etc/byre/byre.yaml}
              volumeMounts:
                - {name: config, mountPath: /etc/byre, readOnly: true}
                - {name: backups, mountPath: /data}
                - {name: tmp, mountPath: /tmp}
          volumes:
            - name: config
              projected:
                defaultMode: 0440
                sources:
                  - configMap: {name: config}
                  - secret: {name: config, optional: true}
            - name: backups
              persistentVolumeClaim: {claimName: backups}
            - name: tmp
              emptyDir: {sizeLimit: 64Mi}
---
# Apart from the bucket, which more pods can read: a backup holds the signing keys.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: backups
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
