# Argo CD deploys the committed output of:  npu-render render . --write
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: npu
  namespace: argocd
  # There is no finalizer, so deleting this Application leaves the stack running.
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/clusters.git
    targetRevision: main
    # The rendered folder, from the top of the repository.
    path: npu/rendered
  # No namespace: every rendered object has its own.
  destination:
    server: https://kubernetes.default.svc
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    # PruneLast is left off: it waits until every DaemonSet is healthy, so one dead
    # node would hold the sync for ever.
    syncOptions:
    # Takes over objects that an operator or Helm made, and keeps the large CRDs
    # out of the last-applied annotation.
    - ServerSideApply=true
    # Stops if another Application owns an object. Argo CD records no owner for a CRD,
    # so beside a Volcano of your own, set volcano.flavor: external in the policy.
    - FailOnSharedResource=true
