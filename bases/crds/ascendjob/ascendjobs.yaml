apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ascendjobs.mindxdl.gitee.com
spec:
  group: mindxdl.gitee.com
  scope: Namespaced
  names:
    kind: AscendJob
    listKind: AscendJobList
    plural: ascendjobs
    singular: ascendjob
    shortNames:
    - acjob
  versions:
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: State
      type: string
      jsonPath: .status.conditions[-1:].type
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: A distributed training job on Ascend NPUs. Its label "framework" is pytorch, mindspore or tensorflow.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            type: object
            required:
            - replicaSpecs
            properties:
              replicaSpecs:
                description: The pods of each role. The roles are Worker, and Master (pytorch), Scheduler (mindspore) or Chief (tensorflow).
                type: object
                additionalProperties:
                  type: object
                  properties:
                    replicas:
                      type: integer
                      format: int32
                    restartPolicy:
                      type: string
                    # Left open, so that no pod field is pruned on any version of Kubernetes.
                    template:
                      description: A pod template with a container named "ascend".
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
              schedulerName:
                type: string
              successPolicy:
                description: Empty, or AllWorkers.
                type: string
              runPolicy:
                type: object
                default: {}
                properties:
                  activeDeadlineSeconds:
                    type: integer
                    format: int64
                  backoffLimit:
                    type: integer
                    format: int32
                  cleanPodPolicy:
                    type: string
                  ttlSecondsAfterFinished:
                    type: integer
                    format: int32
                  schedulingPolicy:
                    description: Settings for gang scheduling.
                    type: object
                    default: {}
                    properties:
                      minAvailable:
                        type: integer
                        format: int32
                      minResources:
                        type: object
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          # A quantity that the controller cannot parse would stop it from listing any job.
                          pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                          x-kubernetes-int-or-string: true
                      priorityClass:
                        type: string
                      # The trainer does not start a job without a queue. The scheduler creates this one.
                      queue:
                        type: string
                        default: default
          status:
            type: object
            required:
            - conditions
            - replicaStatuses
            properties:
              conditions:
                type: array
                items:
                  type: object
                  required:
                  - status
                  - type
                  properties:
                    type:
                      type: string
                    status:
                      type: string
                    reason:
                      type: string
                    message:
                      type: string
                    lastUpdateTime:
                      type: string
                      format: date-time
                    lastTransitionTime:
                      type: string
                      format: date-time
              replicaStatuses:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    active:
                      type: integer
                      format: int32
                    succeeded:
                      type: integer
                      format: int32
                    failed:
                      type: integer
                      format: int32
                    # No type, so that a selector is accepted as an object and as a string.
                    labelSelector:
                      x-kubernetes-preserve-unknown-fields: true
              startTime:
                type: string
                format: date-time
              completionTime:
                type: string
                format: date-time
              lastReconcileTime:
                type: string
                format: date-time
