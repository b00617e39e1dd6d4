# Values for Argo CD's Helm chart, argo-cd. They do what plugin/ does for kustomize.
# Helm replaces lists, so merge extraContainers and volumes with any that you have.
configs:
  cmp:
    create: true
    plugins:
      npu-render:
        discover:
          find:
            command: [npu-render, argocd, discover]
        generate:
          command: [npu-render, argocd, generate]
        parameters:
          static:
          - name: npu-policy
            title: Policy
            tooltip: The policy file, or a directory with a kustomization that builds it, within the source path.
            string: .
          - name: strict
            title: Treat warnings as errors
            tooltip: Argo CD shows findings only when the render fails.
            itemType: boolean
            string: "false"
  cm:
    resource.customizations.health.apps_DaemonSet: |
      -- Argo CD calls a DaemonSet healthy when it matches no node, and an OnDelete one
      -- whatever its pods do. This rule does neither for the DaemonSets of npu-render.
      -- It replaces the built-in rule, so it judges all others as that rule does.
      local os = require("os")
      local status = obj.status or {}
      local annotations = obj.metadata.annotations or {}
      local ours = annotations["npu.openfuyao.com/generated"] == "true"
      local onDelete = (obj.spec.updateStrategy or {}).type == "OnDelete"
      local desired = status.desiredNumberScheduled or 0
      local updated = status.updatedNumberScheduled or 0
      local available = status.numberAvailable or 0

      if (status.observedGeneration or 0) < (obj.metadata.generation or 0) then
        return {status = "Progressing", message = "Waiting for the DaemonSet controller"}
      end
      if ours and desired == 0 and annotations["npu.openfuyao.com/allow-empty"] ~= "true" then
        -- On a first sync the agent needs a while to start and label the nodes.
        -- os.date formats a given time in the local zone, so it is given UTC as a local time.
        local new = (obj.metadata.creationTimestamp or "") > os.date("%Y-%m-%dT%H:%M:%SZ", os.time(os.date("!*t")) - 600)
        return {
          status = new and "Progressing" or "Degraded",
          message = "No node matches. If the pool may be empty, give it allowEmpty: true in the policy",
        }
      end
      local message = updated .. " of " .. desired .. " pods are updated, and " .. available .. " available"
      if (updated < desired and not onDelete) or (available < desired and (ours or not onDelete)) then
        return {status = "Progressing", message = message}
      end
      return {status = "Healthy", message = message}
repoServer:
  extraContainers:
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
    - {name: npu-render-plugin, mountPath: /home/argocd/cmp-server/config/plugin.yaml, subPath: npu-render.yaml}
    - {name: npu-render-tmp, mountPath: /tmp}
  volumes:
  - name: npu-render-plugin
    configMap: {name: argocd-cmp-cm}
  - name: npu-render-tmp
    emptyDir: {}
