apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: inventoryd
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: inventoryd
