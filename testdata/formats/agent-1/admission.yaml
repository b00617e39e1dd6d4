apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: "5c6a6667de7001b6e9b6ba733107a370fbf70117a6970cdfdd33dd450751d3ae"
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == "system:serviceaccount:ascend:npu-agent"
    name: agent
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - UPDATE
      resources:
      - nodes
      - nodes/status
      - pods
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - CREATE
      resources:
      - events
  validations:
  - expression: "(variables.kind == \"Node\" ? variables.new.metadata.name : variables.kind == \"Pod\" ? variables.new.spec.?nodeName.orValue(\"\") : variables.new.involvedObject.?kind.orValue(\"\") == \"Node\" ? variables.new.involvedObject.name : \"\") in variables.ownNode"
    message: the agent may act only on its own node, with a token that is bound to its pod
    reason: Forbidden
  - expression: variables.kind == "Event" || [variables.newLabels, variables.oldLabels].all(side, side.all(key, variables.kind == "Node" && (key in variables.labels || key in variables.presenceLabels) || variables.newLabels[?key] == variables.oldLabels[?key]))
    message: the agent may change only its own labels
    reason: Forbidden
  - expression: variables.kind == "Event" || [variables.newAnnotations, variables.oldAnnotations].all(side, side.all(key, key in variables.annotations || variables.newAnnotations[?key] == variables.oldAnnotations[?key]))
    message: the agent may change only its own annotations
    reason: Forbidden
  - expression: variables.kind == "Event" || object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers
    message: the agent may not change owners or finalizers
    reason: Forbidden
  - expression: variables.kind != "Pod" || variables.new.spec == variables.old.spec && variables.oldLabels[?"npu.openfuyao.com/component"].orValue("") == "ociRuntime"
    message: the agent may change no pod but the runtime's, and not its spec
    reason: Forbidden
  - expression: variables.kind != "Node" || [variables.new.spec, variables.old.spec].all(side, side.all(field, field == "taints" || variables.new.spec[?field] == variables.old.spec[?field])) && variables.new.spec.?taints.orValue([]).filter(t, t.key != variables.gateTaint || t.effect != "NoSchedule") == variables.old.spec.?taints.orValue([]).filter(t, t.key != variables.gateTaint || t.effect != "NoSchedule")
    message: the agent may change nothing in a node's spec but the gate taint, with effect NoSchedule
    reason: Forbidden
  - expression: variables.kind != "Node" || [variables.new.status, variables.old.status].all(side, side.all(field, field == "conditions" || variables.new.status[?field] == variables.old.status[?field])) && variables.new.status.?conditions.orValue([]).filter(c, c.type != "NPUReady") == variables.old.status.?conditions.orValue([]).filter(c, c.type != "NPUReady")
    message: the agent may change nothing in a node's status but the NPUReady condition
    reason: Forbidden
  variables:
  - expression: "\"example.com/npu-gate\""
    name: gateTaint
  - expression: "[\"npu.openfuyao.com/pool\", \"npu.openfuyao.com/initialized\"]"
    name: labels
  - expression: "[\"openfuyao.com/npu.present\", \"openfuyao.com/container.runtime\", \"workerselector\", \"accelerator\", \"accelerator-type\", \"host-arch\", \"nodeDEnable\", \"server-usage\"]"
    name: presenceLabels
  - expression: request.kind.kind
    name: kind
  - expression: 'variables.kind == "Pod" ? ["openfuyao.com/container.runtime.endpoint"] : ["openfuyao.com/container.runtime.endpoint", "npu.openfuyao.com/endpoint-source", "npu.openfuyao.com/report", "npu.openfuyao.com/pool-hash", "npu.openfuyao.com/owned"]'
    name: annotations
  - expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([])
    name: ownNode
  - expression: object.metadata.?labels.orValue({})
    name: newLabels
  - expression: oldObject.metadata.?labels.orValue({})
    name: oldLabels
  - expression: object.metadata.?annotations.orValue({})
    name: newAnnotations
  - expression: oldObject.metadata.?annotations.orValue({})
    name: oldAnnotations
  - expression: dyn(object)
    name: new
  - expression: dyn(oldObject)
    name: old
