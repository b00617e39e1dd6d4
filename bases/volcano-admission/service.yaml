apiVersion: v1
kind: Service
metadata:
  name: volcano-admission-service
  namespace: volcano-system
spec:
  selector:
    app: volcano-admission
  ports:
  - {name: https, port: 443, targetPort: https, protocol: TCP}
