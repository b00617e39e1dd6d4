apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm
spec:
  replicas: 1 # Volcano starts all replicas together, or none.
  strategy:
    type: Recreate # A rolling update would wait for a spare card.
  selector:
    matchLabels:
      app.kubernetes.io/name: llm
  template:
    metadata:
      labels:
        app.kubernetes.io/name: llm
    spec:
      schedulerName: volcano
      runtimeClassName: ascend
      nodeSelector:
        accelerator-type: module-910b-8 # Also tells the scheduler how the cards are wired.
      enableServiceLinks: false # A Service named vllm would set VLLM_PORT, which vLLM reads.
      containers:
      - name: vllm
        image: quay.io/ascend/vllm-ascend:v0.23.0
        # Not "command": the image's entry point sets up CANN.
        args:
        - vllm
        - serve
        - /models/Qwen3-0.6B
        - --served-model-name=qwen3
        - --tensor-parallel-size=1 # The number of cards below.
        env:
        - name: ASCEND_VISIBLE_DEVICES # The cards that Volcano chose.
          valueFrom:
            fieldRef:
              fieldPath: metadata.annotations['huawei.com/Ascend910']
        - {name: HF_HUB_OFFLINE, value: "1"}
        ports:
        - {name: http, containerPort: 8000}
        resources:
          requests: {huawei.com/Ascend910: 1}
          limits: {huawei.com/Ascend910: 1}
        # There is no liveness probe, because a large model takes many minutes to load.
        readinessProbe:
          httpGet: {path: /health, port: http}
        volumeMounts:
        - {name: models, mountPath: /models, readOnly: true}
        - {name: shared-memory, mountPath: /dev/shm}
      volumes:
      - name: models
        persistentVolumeClaim: {claimName: models, readOnly: true}
      - name: shared-memory # Its processes need more than a container's usual 64 MiB.
        emptyDir: {medium: Memory}
