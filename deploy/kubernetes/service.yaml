# Headless, so that clients find every pod and balance by call.
apiVersion: v1
kind: Service
metadata:
  name: inventoryd
spec:
  clusterIP: None
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: grpc
    - name: metrics
      port: 9464
      targetPort: metrics
