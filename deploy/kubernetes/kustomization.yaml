# See docs/kubernetes.md. Set the image and the stores' addresses here, or in an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - disruption-budget.yaml
  - service.yaml

labels:
  - pairs:
      app.kubernetes.io/name: inventoryd
    includeSelectors: true

images:
  - name: inventoryd
    newName: inventoryd
    newTag: local

# A change rolls the pods.
configMapGenerator:
  - name: inventoryd
    literals:
      - INVENTORYD_LISTEN=0.0.0.0:50051
      - INVENTORYD_METRICS_LISTEN=0.0.0.0:9464
      - INVENTORYD_LOG_FORMAT=json
      - INVENTORYD_REDIS=redis://inventoryd@redis:6379
      - INVENTORYD_REDIS_PASSWORD_FILE=/etc/inventoryd/secrets/redis-password
      - INVENTORYD_MYSQL=mysql://inventoryd@mysql:3306/inventory
      - INVENTORYD_MYSQL_PASSWORD_FILE=/etc/inventoryd/secrets/mysql-password
      - INVENTORYD_TOKENS_FILE=/etc/inventoryd/secrets/tokens
      - INVENTORYD_TLS_CERT=/etc/inventoryd/tls/tls.crt
      - INVENTORYD_TLS_KEY=/etc/inventoryd/tls/tls.key
