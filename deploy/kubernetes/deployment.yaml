apiVersion: apps/v1
kind: Deployment
metadata:
  name: inventoryd
spec:
  replicas: 3
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 100% # After a migration old daemons cannot write, so the new ones start together.
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: inventoryd
      containers:
        - name: inventoryd
          image: inventoryd
          envFrom:
            - configMapRef:
                name: inventoryd
          ports:
            - name: grpc
              containerPort: 50051
            - name: metrics
              containerPort: 9464
          livenessProbe:
            httpGet:
              path: /livez
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 2
            timeoutSeconds: 2
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"] # Until the pod's address has left the service.
          resources:
            requests:
              cpu: "1"
              memory: 512Mi
            limits:
              memory: 2Gi # The filter of ids may grow to 1 GB.
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # Whole folders: a file that is mounted by subPath is never updated.
          volumeMounts:
            - name: secrets
              mountPath: /etc/inventoryd/secrets
              readOnly: true
            - name: tls
              mountPath: /etc/inventoryd/tls
              readOnly: true
      volumes:
        - name: secrets
          secret:
            secretName: inventoryd
            defaultMode: 0440
        - name: tls
          secret:
            secretName: inventoryd-tls
            defaultMode: 0440
