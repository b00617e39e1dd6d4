# Where Flux finds the repository. One that Flux was bootstrapped from has its source already, named flux-system.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: npu
  namespace: flux-system
spec:
  url: https://git.example.com/platform/clusters.git
  ref:
    branch: main
  interval: 1m
