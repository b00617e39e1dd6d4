# vLLM-Ascend serves a model from one 910B card. It reads the model from your
# PersistentVolumeClaim "models", and downloads nothing.
# Check:  kustomize build . | npu-render check POLICY -
# Start:  kubectl apply -k .
# Try:    kubectl port-forward service/llm 8000 & curl localhost:8000/v1/models
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment.yaml
- service.yaml
