# The infer operator's kinds, as 26.1.0 has them; 26.0.0 only lacks some fields. They are one List so that
# they can share schemas. What the operator checks for itself is left to it.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: instancesets.mindcluster.huawei.com
  spec:
    group: mindcluster.huawei.com
    scope: Namespaced
    names: {kind: InstanceSet, listKind: InstanceSetList, plural: instancesets, singular: instanceset, shortNames: [ist]}
    versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.labelSelector}
      additionalPrinterColumns: &columns
      - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
      - {name: Replicas, type: integer, jsonPath: .status.replicas}
      - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: The instances of one role of an inference service.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec: &role
              type: object
              properties:
                name: {type: string, description: A DNS label that no other role of the service has.}
                replicas: {type: integer, format: int32, description: The number of instances. Each is one workload.}
                priority: {type: integer, format: int32, description: From 1 to 256. It counts under the strategy Priority.}
                workload:
                  description: The kind of each instance, which is Deployment or StatefulSet of apps/v1.
                  type: object
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                metadata: &metadata
                  type: object
                  properties:
                    labels: {type: object, additionalProperties: {type: string}}
                    annotations: {type: object, additionalProperties: {type: string}}
                spec: {type: object, x-kubernetes-preserve-unknown-fields: true, description: The spec of that workload.}
                services:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      metadata: *metadata
                      spec: {type: object, x-kubernetes-preserve-unknown-fields: true, description: The spec of a Service.}
                scalingPolicy:
                  type: object
                  properties:
                    type: {type: string, description: HPA is the only one.}
                    spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                <<: &progress
                  observedGeneration: {type: integer, format: int64}
                  replicas: {type: integer, format: int32}
                  readyReplicas: {type: integer, format: int32}
                  conditions:
                    type: array
                    items:
                      type: object
                      required: [type, status, reason, message, lastTransitionTime]
                      properties:
                        type: {type: string}
                        status: {type: string, enum: ["True", "False", Unknown]}
                        reason: {type: string}
                        message: {type: string}
                        lastTransitionTime: {type: string, format: date-time}
                        observedGeneration: {type: integer, format: int64}
                labelSelector: {type: string}
                scalingResourceStatus:
                  type: object
                  properties:
                    type: {type: string}
                    name: {type: string}
                    ready: {type: boolean}
                    message: {type: string}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: inferservices.mindcluster.huawei.com
  spec:
    group: mindcluster.huawei.com
    scope: Namespaced
    names: {kind: InferService, listKind: InferServiceList, plural: inferservices, singular: inferservice, shortNames: [is]}
    versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns: *columns
      schema:
        openAPIV3Schema:
          description: An inference service, made of roles such as prefill and decode.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec: &service
              type: object
              properties:
                roles: {type: array, items: *role}
                schedulingStrategy:
                  type: object
                  properties:
                    type: {type: string, description: Parallel or Priority.}
            status: {type: object, properties: *progress}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: inferservicesets.mindcluster.huawei.com
  spec:
    group: mindcluster.huawei.com
    scope: Namespaced
    names: {kind: InferServiceSet, listKind: InferServiceSetList, plural: inferservicesets, singular: inferserviceset, shortNames: [iss]}
    versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns: *columns
      schema:
        openAPIV3Schema:
          description: Several copies of an inference service.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              properties:
                replicas: {type: integer, format: int32, description: "From 1 to 64. Unset, it is 1."}
                template: *service
            status: {type: object, properties: *progress}
