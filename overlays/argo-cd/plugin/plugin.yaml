# The sidecar's configuration. It is a file, not an object for the cluster.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: npu-render
spec:
  discover:
    find:
      command: [npu-render, argocd, discover]
  generate:
    command: [npu-render, argocd, generate]
  parameters:
    static:
    - name: npu-policy
      title: Policy
      tooltip: The policy file, or a directory with a kustomization that builds it, within the source path.
      string: .
    - name: strict
      title: Treat warnings as errors
      tooltip: Argo CD shows findings only when the render fails.
      itemType: boolean
      string: "false"
