# Flux deploys the committed output of:  npu-render render . --write
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: npu
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: flux-system
  # The rendered folder, from the top of the repository.
  path: ./npu/rendered
  interval: 10m
  # Removes what leaves the output. CRDs, namespaces and the RuntimeClass are marked to stay.
  prune: true
  # Deleting this object leaves the stack running. Needs Flux 2.5.
  deletionPolicy: Orphan
  # Checks the health of every object. A first driver install can take a while.
  wait: true
  timeout: 20m
  retryInterval: 2m
