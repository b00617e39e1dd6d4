# Released: this policy must render in every later version, to the names in identities.txt.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  release: v6.0.0
  driver: {version: 24.1.RC3}
