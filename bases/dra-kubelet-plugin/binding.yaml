apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: npu-dra-plugin
spec:
  policyName: npu-dra-plugin
  validationActions: [Deny]
