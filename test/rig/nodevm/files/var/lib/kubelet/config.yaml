apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: systemd
# Only the test's own processes are on this network.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
clusterDNS: [10.96.0.10]
# Measuring containers is most of an emulated kubelet's work.
localStorageCapacityIsolation: false
# Nothing can be pulled again.
imageGCHighThresholdPercent: 100
registerWithTaints: [{key: npu.openfuyao.com/not-ready, effect: NoSchedule}]
