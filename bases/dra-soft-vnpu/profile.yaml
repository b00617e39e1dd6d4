apiVersion: v1
kind: ConfigMap
metadata:
  name: dra-profile-config
  namespace: npu-system
data:
  dra.config: |
    softShareMounts:
    - {hostPath: /opt/xpu/bin/enpu-monitor, containerPath: /opt/enpu/vcann-rt/tools/enpu-monitor, options: [ro, rbind]}
    - {hostPath: /opt/xpu/bin/systemd-detect-virt, containerPath: /usr/bin/systemd-detect-virt, options: [ro, rbind]}
    nodes: {}
