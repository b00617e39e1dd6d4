# With npu-render on PATH:  kustomize build --enable-alpha-plugins --enable-exec .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
- policy.yaml
# Keep this guard. It changes nothing, but it fails the build if the function did
# not run: kustomize can skip it silently, and a pruning sync of the empty result
# would delete the stack. If you switch the agent off, name another rendered object.
patches:
- patch: |
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata:
      name: npu-agent
