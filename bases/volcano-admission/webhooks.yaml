# The server looks each of these up by its name, and writes caBundle, so Git leaves that field alone.
# They fail open: a server that is starting, restarting or pruned first must not stop jobs and queues from being made.
# The renderer keeps those that the server's version serves.
apiVersion: v1
kind: List
items:
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-jobs-mutate
  webhooks:
  - name: mutatejob.volcano.sh
    <<: &shared
      admissionReviewVersions: [v1]
      failurePolicy: Ignore
      matchPolicy: Equivalent
      sideEffects: None
      timeoutSeconds: 5
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /jobs/mutate}
    rules:
    - {apiGroups: [batch.volcano.sh], apiVersions: [v1alpha1], resources: [jobs], operations: [CREATE], scope: Namespaced}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-jobs-validate
  webhooks:
  - name: validatejob.volcano.sh
    <<: *shared
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /jobs/validate}
    rules:
    - {apiGroups: [batch.volcano.sh], apiVersions: [v1alpha1], resources: [jobs], operations: [CREATE, UPDATE], scope: Namespaced}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-queues-mutate
  webhooks:
  - name: mutatequeue.volcano.sh
    <<: *shared
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /queues/mutate}
    rules:
    - {apiGroups: [scheduling.volcano.sh], apiVersions: [v1beta1], resources: [queues], operations: [CREATE], scope: Cluster}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-queues-validate
  webhooks:
  - name: validatequeue.volcano.sh
    <<: *shared
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /queues/validate}
    rules:
    - {apiGroups: [scheduling.volcano.sh], apiVersions: [v1beta1], resources: [queues], operations: [CREATE, UPDATE, DELETE], scope: Cluster}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-podgroups-mutate
  webhooks:
  - name: mutatepodgroup.volcano.sh
    <<: *shared
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /podgroups/mutate}
    rules:
    - {apiGroups: [scheduling.volcano.sh], apiVersions: [v1beta1], resources: [podgroups], operations: [CREATE], scope: Namespaced}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-podgroups-validate
  webhooks:
  - name: validatepodgroup.volcano.sh
    <<: *shared
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /podgroups/validate}
    rules:
    - {apiGroups: [scheduling.volcano.sh], apiVersions: [v1beta1], resources: [podgroups], operations: [CREATE], scope: Namespaced}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata:
    name: volcano-admission-service-hypernodes-validate
  webhooks:
  - name: validatehypernodes.volcano.sh
    <<: *shared
    clientConfig:
      service: {namespace: volcano-system, name: volcano-admission-service, port: 443, path: /hypernodes/validate}
    rules:
    - {apiGroups: [topology.volcano.sh], apiVersions: [v1alpha1], resources: [hypernodes], operations: [CREATE, UPDATE], scope: Cluster}
