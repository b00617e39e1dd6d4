apiVersion: v1
kind: Service
metadata:
  name: dra-webhook-service
  namespace: npu-system
spec:
  selector:
    app: dra-webhook
  ports:
  - {name: https, port: 443, targetPort: https, protocol: TCP}
