# No image and no package comes from outside. To fill the mirror:
#   npu-render images --format crane policy.yaml | xargs -L1 crane copy
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  rscontroller:
    managed: false
  images:
    mirror: registry.example.com:5000/npu # Put your own registry here.
    pullSecrets: [regcred] # Create it in each of the stack's namespaces.
  driver:
    version: "25.5.0"
    env:
    # Put the files that `npu-render images --format packages` lists here on each node.
    - {name: HOST_DRIVER_SOURCE_PATH, value: /var/lib/npu-packages}
