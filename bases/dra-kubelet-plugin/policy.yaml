# Without this, one node's plugin could withdraw or forge every other node's devices.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: npu-dra-plugin
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [resource.k8s.io]
      apiVersions: [v1]
      operations: [CREATE, UPDATE, DELETE]
      resources: [resourceslices]
  matchConditions:
  - name: plugin
    expression: request.userInfo.username == "system:serviceaccount:npu-system:npu-dra-plugin"
  variables:
  - name: ownNode
    expression: request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([])
  validations:
  # An update cannot change a slice's node.
  - message: the DRA plugin may change only the ResourceSlices of its own node
    reason: Forbidden
    expression: >-
      (request.operation == "CREATE" ? object : oldObject).spec.?nodeName.orValue("") in variables.ownNode
