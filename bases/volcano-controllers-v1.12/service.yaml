apiVersion: v1
kind: Service
metadata:
  name: volcano-controllers-service
  namespace: volcano-system
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8081"
    prometheus.io/path: /metrics
spec:
  selector:
    app: volcano-controller
  ports:
  - {name: metrics, port: 8081, targetPort: metrics, protocol: TCP}
