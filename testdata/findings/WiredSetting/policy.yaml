# Settings that are read from commandSpec and disagree with the rest.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin:
    env: [{name: ASCEND_DOCKER_RUNTIME, value: "True"}]
    commandSpec: {args: ["device-plugin -useAscendDocker=true -volcanoType=false"]}
  exporter:
    commandSpec: {args: ["npu-exporter -ip=0.0.0.0 -containerMode=docker"]}
  clusterd: {managed: false}
  vcscheduler:
    schedulerConfigMap: |
      actions: allocate
      tiers: [{plugins: [{name: volcano-npu}]}]
      configurations: [{name: init-params, arguments: {useClusterInfoManager: "true"}}]
