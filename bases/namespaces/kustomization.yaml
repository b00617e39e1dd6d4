apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- npu-system.yaml
- mindx-dl.yaml
- npu-exporter.yaml
- volcano-system.yaml
- cluster-system.yaml
- xpu.yaml
