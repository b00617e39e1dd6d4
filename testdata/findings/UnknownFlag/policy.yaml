# A flag of another release, a misspelt one in a script, and a single dash for Volcano.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin: {flags: {enable-healthz: true}}
  nodeD:
    commandSpec: {command: [/bin/bash, -c, --], args: ["noded -loglevel=0"]}
  vcscheduler:
    commandSpec: {args: [-scheduler-conf=/volcano.scheduler/volcano-scheduler.conf]}
