# What Argo CD must make of a DaemonSet. The tests replace NOW with the time.
x-ours: &ours {npu.openfuyao.com/generated: "true"}
x-old: &old {generation: 2, creationTimestamp: "2020-01-01T00:00:00Z", annotations: *ours}
x-may-be-empty: &may-be-empty {<<: *old, annotations: {<<: *ours, npu.openfuyao.com/allow-empty: "true"}}
x-other: &other {generation: 2}
x-on-delete: &on-delete {updateStrategy: {type: OnDelete}}
x-empty: &empty {observedGeneration: 2, desiredNumberScheduled: 0}
x-done: &done {observedGeneration: 2, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 3}
x-rolling: &rolling {<<: *done, updatedNumberScheduled: 1}
x-failing: &failing {<<: *done, numberAvailable: 2}
cases:
  ours on no node: {want: Degraded, object: {metadata: *old, spec: {}, status: *empty}}
  ours on no node yet: {want: Progressing, object: {metadata: {<<: *old, creationTimestamp: NOW}, spec: {}, status: *empty}}
  ours in a pool that may be empty: {want: Healthy, object: {metadata: *may-be-empty, spec: {}, status: *empty}}
  ours in such a pool with a failing pod: {want: Progressing, object: {metadata: *may-be-empty, spec: {}, status: *failing}}
  ours rolled out: {want: Healthy, object: {metadata: *old, spec: {}, status: *done}}
  ours with a change not yet seen: {want: Progressing, object: {metadata: {<<: *old, generation: 3}, spec: {}, status: *done}}
  ours rolling: {want: Progressing, object: {metadata: *old, spec: {}, status: *rolling}}
  ours OnDelete with old pods: {want: Healthy, object: {metadata: *old, spec: *on-delete, status: *rolling}}
  ours OnDelete with a failing pod: {want: Progressing, object: {metadata: *old, spec: *on-delete, status: *failing}}
  another on no node: {want: Healthy, object: {metadata: *other, spec: {}, status: *empty}}
  another with no status: {want: Progressing, object: {metadata: *other, spec: {}}}
  another rolled out: {want: Healthy, object: {metadata: *other, spec: {}, status: *done}}
  another rolling: {want: Progressing, object: {metadata: *other, spec: {}, status: *rolling}}
  another with a failing pod: {want: Progressing, object: {metadata: *other, spec: {}, status: *failing}}
  another OnDelete with a failing pod: {want: Healthy, object: {metadata: *other, spec: *on-delete, status: *failing}}
