# PyTorch training on two servers with eight 910B cards each.
# Check:  kustomize build . | npu-render check POLICY -
# Start:  kubectl apply -k .
# Watch:  kubectl logs -f train-master-0
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- job.yaml
configMapGenerator:
- name: train-code
  files: [launch.sh, train.py]
  # kustomize would not find the name inside an AscendJob.
  options: {disableNameSuffixHash: true}
