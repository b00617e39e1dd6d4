apiVersion: v1
kind: Service
metadata:
  name: npu-exporter-service
  namespace: npu-exporter
  labels:
    npu.openfuyao.com/component: exporter
spec:
  selector:
    # Not the DaemonSet's own label, which differs from pool to pool.
    npu.openfuyao.com/component: exporter
  ports:
  - {name: http, port: 8082, targetPort: http, protocol: TCP}
