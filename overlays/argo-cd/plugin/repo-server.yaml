apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
      # Listed first, so that it stays the pod's default container.
      - name: argocd-repo-server
      - name: npu-render
        # In an archive of "make release", this is the image that it pushed.
        image: localhost/npu-render:dev
        command: [/var/run/argocd/argocd-cmp-server]
        resources:
          requests: {cpu: 10m, memory: 128Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: var-files, mountPath: /var/run/argocd}
        - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
        - {name: npu-render-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: plugin.yaml}
        - {name: npu-render-tmp, mountPath: /tmp}
      volumes:
      - name: npu-render-plugin
        configMap: {name: npu-render-plugin}
      - name: npu-render-tmp
        emptyDir: {}
