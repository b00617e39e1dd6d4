apiVersion: v1
kind: ConfigMap
metadata:
  name: vnpu.virtual-template.config
  namespace: xpu
data:
  virtual-template-config.yaml: |
    vnpus:
    - chipName: 310P3
      aiCore: 8
      aiCPU: 7
      templates:
      - {name: vir01, aiCore: 1, aiCPU: 1}
      - {name: vir02_1c, aiCore: 2, aiCPU: 1}
      - {name: vir02, aiCore: 2, aiCPU: 2}
      - {name: vir04_3c, aiCore: 4, aiCPU: 3}
      - {name: vir04, aiCore: 4, aiCPU: 4}
    - chipName: 910B4
      aiCore: 20
      aiCPU: 6
      templates:
      - {name: vir05_1c_8g, aiCore: 5, aiCPU: 1}
      - {name: vir10_3c_16g, aiCore: 10, aiCPU: 3}
      - {name: vir10_4c_16g_m, aiCore: 10, aiCPU: 4}
