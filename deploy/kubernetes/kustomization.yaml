apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: benchyard
resources:
  - service.yaml
  - ray.yaml
  - network.yaml
images:
  - name: benchyard
    newName: registry.example.com/benchyard
    newTag: latest
