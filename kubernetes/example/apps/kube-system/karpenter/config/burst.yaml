# Renaming or removing this pool terminates its nodes.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: burst
spec:
  template:
    metadata:
      # Pods should select these. A label that only NFD adds triggers no scale-up.
      labels:
        nvidia.com/gpu.present: "true"
        vpc.amazonaws.com/efa.present: "true"
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: burst
      requirements:
        - key: node.kubernetes.io/instance-type
          operator: In
          values:
            - g6.8xlarge
        - key: kubernetes.io/os
          operator: In
          values:
            - linux
        - key: karpenter.sh/capacity-type
          operator: In
          values:
            - on-demand
        - key: topology.kubernetes.io/zone
          operator: In
          values:
            - us-east-2b
      taints:
        - key: nvidia.com/gpu
          value: "true"
          effect: NoSchedule
      # Expiry would interrupt running jobs.
      expireAfter: Never
  limits:
    nvidia.com/gpu: "16"
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 10m
    budgets:
      - nodes: "0"
        reasons:
          - Drifted
      - nodes: "10%"
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: burst
spec:
  role: example-karpenter-node
  amiSelectorTerms:
    # Pinned, because with @latest every AMI release replaces the nodes.
    - alias: al2023@v20260724
  subnetSelectorTerms:
    - tags:
        karpenter.sh/discovery: example
  securityGroupSelectorTerms:
    - tags:
        karpenter.sh/discovery: example
    - name: example-efa-burst
  placementGroupSelector:
    name: example-pool-burst
  # Without this list, a node gets EFA only when the pod that started it asked. Only efa-only counts as capacity.
  networkInterfaces:
    - { networkCardIndex: 0, deviceIndex: 0, interfaceType: interface }
    - { networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only }
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs:
        volumeSize: 200Gi
        volumeType: gp3
        encrypted: true
  tags:
    gitops-init.dev/cluster: example
---
# The EFA driver allocates these pages. Unless Karpenter is told, it starts no node for a pod that requests them.
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata:
  name: burst-efa-huge-pages
spec:
  # Overlays of equal weight conflict. A heavier one replaces this amount.
  weight: 1
  requirements:
    - key: karpenter.sh/nodepool
      operator: In
      values:
        - burst
  capacity:
    hugepages-2Mi: 10256Mi
