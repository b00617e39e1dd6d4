# Keep this guard. It changes nothing, but it fails the build if the function did
# not run: kustomize can skip it silently, and a pruning sync of the empty result
# would delete the stack. If you switch the agent off, name another rendered object.
# It is a transformer because "patches" would run before the function.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: the-function-must-have-run
patch: |
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata:
    name: npu-agent
