apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: dra-webhook
  namespace: npu-system
spec:
  secretName: dra-webhook-tls
  # The webhook may read its certificate only when it starts.
  duration: 87600h
  dnsNames: [dra-webhook-service.npu-system.svc]
  issuerRef: {name: selfsigned, kind: Issuer, group: cert-manager.io}
