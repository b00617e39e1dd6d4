# The same Application, rendered by the plugin on each sync:  kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- application.yaml
patches:
- patch: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: npu
      namespace: argocd
    spec:
      source:
        # The copy of app/ in your repository.
        path: app
        # With the plugin named, a missing sidecar is an error. Otherwise Argo CD would
        # take the directory for plain manifests, and prune the stack.
        plugin:
          name: npu-render
          parameters:
          - name: npu-policy
            string: npu-policy.yaml
