# A made-up node component, with one of each thing that a row can have.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: sensor, namespace: npu-system}
spec:
  selector: {matchLabels: {app: sensor}}
  template:
    spec:
      containers:
      - name: sensor
        image: example.com/sensor:1
        command: [sensor]
        livenessProbe: {tcpSocket: {port: 80}}
        volumeMounts: [{name: config, mountPath: /etc/sensor}]
      volumes:
      - {name: config, configMap: {name: sensor}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: sensor-relay, namespace: npu-system}
spec:
  selector: {matchLabels: {app: sensor-relay}}
  template:
    spec:
      containers:
      - {name: relay, image: example.com/relay:1, command: [relay], envFrom: [{configMapRef: {name: sensor}}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: sensor-calibrate, namespace: npu-system}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: calibrate, image: example.com/sensor:1, command: [calibrate]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sensor, namespace: npu-system}
data: {pool: none}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sensor-shared, namespace: npu-system}
