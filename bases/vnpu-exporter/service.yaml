apiVersion: v1
kind: Service
metadata:
  name: xpu-exporter-svc
  namespace: xpu
  labels:
    npu.openfuyao.com/component: vnpu.exporter
spec:
  selector:
    # Not the DaemonSet's own label, which differs from pool to pool.
    npu.openfuyao.com/component: vnpu.exporter
  ports:
  - {name: http, port: 8082, targetPort: http, protocol: TCP}
