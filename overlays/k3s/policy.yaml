# k3s and RKE2. The agent finds the engine for the runtime's installer by itself; the
# endpoint is given so that the exporter and the device plugin mount the right directory.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  rscontroller:
    managed: false
  driver:
    version: "25.5.0"
  host:
    runtimeEndpoint: unix:///run/k3s/containerd/containerd.sock
