apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: dra-webhook-resource-claim-parameters
webhooks:
- name: resource-claim-parameters.dra.openfuyao.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: npu-system, name: dra-webhook-service, port: 443, path: /validate-resource-claim-parameters}
  # A claim's spec cannot be updated, and its finalizer must come off while the webhook is down.
  rules:
  - apiGroups: [resource.k8s.io]
    apiVersions: [v1]
    operations: [CREATE]
    resources: [resourceclaims, resourceclaimtemplates]
    scope: Namespaced
  # The webhook checks only this driver's parameters, so no other claim waits for it.
  matchConditions:
  - name: has-parameters
    expression: >-
      (request.kind.kind == "ResourceClaim" ? object.spec : object.spec.spec).?devices.?config.orValue([])
      .exists(c, c.?opaque.?driver.orValue("") == "npu.huawei.com")
