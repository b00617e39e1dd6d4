apiVersion: v1
kind: Service
metadata:
  name: volcano-scheduler-service
  namespace: volcano-system
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
    prometheus.io/path: /metrics
spec:
  selector:
    app: volcano-scheduler
  ports:
  - {name: metrics, port: 8080, targetPort: metrics, protocol: TCP}
