# The exporter is privileged, so it may only answer scrapes. Any scraper is let in:
# a rule on the scraper's labels would silently shut out most Prometheus installs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: exporter-network-policy
  namespace: npu-exporter
spec:
  podSelector:
    matchLabels:
      npu.openfuyao.com/component: exporter
  policyTypes: [Ingress, Egress]
  ingress:
  - ports:
    - {port: http, protocol: TCP}
