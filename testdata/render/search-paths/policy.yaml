# A shell extends the image's own search path and then becomes the program.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  exporter:
    appendLibraryPath: [/opt/my libs, /opt/more]
