# Ray's ports are for the nodes alone. Anything in the cluster may reach the API.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: benchyard
spec:
  podSelector:
    matchLabels: {app: benchyard}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: benchyard}
    - ports:
        - port: 8642
