apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: npu-agent
spec:
  policyName: npu-agent
  validationActions: [Deny]
