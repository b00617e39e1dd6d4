# commandSpec replaces both lists. Arguments alone go to the program, or to a shell if they are a
# script.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  clusterd:
    logRotate: {logLevel: debug}
    commandSpec:
      args: ["-logLevel=$(NPU_OPERATOR_LOG_LEVEL)"]
  nodeD:
    commandSpec:
      args: ["umask 027; exec /usr/local/bin/noded -logLevel=0"]
  vccontroller:
    commandSpec:
      command: [/bin/ash]
      args: [-c, "/vc-controller-manager --kube-api-qps 800 -v=4 2>&1"]
