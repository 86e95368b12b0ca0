# The settings that the examples leave out.
apiVersion: gitops-init/v1
github: { repository: acme/infra }
clusters:
  a-cluster-with-a-name-of-forty-letters-x:
    region: ap-northeast-1
    kubernetesVersion: "1.35"
    tags: { équipe: données, cost-center: 0042 }
    admins: [arn:aws:iam::111122223333:role/platform]
    accessEntries:
      viewers:
        principalArn: arn:aws:iam::111122223333:role/viewers
        username: viewer
        kubernetesGroups: [viewers]
        policies: [{ arn: arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy, namespaces: [ml] }]
    endpoint: { public: false, privateCidrs: [10.100.0.0/16, 10.8.0.0/20] }
    vpc: { cidr: 10.8.0.0/20, natGateway: single }
    serviceCidr: 172.20.0.0/16
    logging: { types: [audit], retentionDays: 30 }
    secretsEncryption: { kmsKeyArn: arn:aws:kms:ap-northeast-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab }
    nodeIamPolicies: [arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore]
    podIdentityAssociations:
      reader: { namespace: ml, iamPolicies: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess] }
      writer: { namespace: ml, serviceAccount: trainer, roleArn: arn:aws:iam::111122223333:role/writer }
    terraform: { backend: { bucket: acme-state, key: eks/state, region: us-east-1 }, ci: apply }
    nodeGroups:
      b300:
        instanceTypes: p6-b300.48xlarge
        efa: true
        availabilityZones: ap-northeast-1c
        capacityReservation: cr-0123456789abcdef0
      named:
        instanceTypes: [hpc7g.16xlarge]
        efa: true
        availabilityZones: [ap-northeast-1a]
        placementGroup: existing group
        taints: [hpc:NO_EXECUTE]
      future: { instanceTypes: [p9.48xlarge], efa: true, availabilityZones: [ap-northeast-1a] }
      rocket:
        instanceTypes: [g5g.xlarge, g5g.2xlarge]
        amiFamily: bottlerocket
        capacityType: spot
        localStorage: raid0
        volumeSize: 300
        volumeIops: 6000
        volumeThroughput: 500
      x:
        instanceTypes: [m6id.large]
        amiVersion: 1.35.2-20260724
        localStorage: raid0
        preBootstrapCommands: ['echo "${HOME} %{x}" > /etc/motd']
        iamPolicies: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
        update: { maxUnavailable: 2, strategy: minimal }
        kubernetesVersion: "1.35"
        repair: true
        tags: { owner: x }
      own-template:
        {
          instanceTypes: [c5n.18xlarge],
          efa: true,
          availabilityZones: [ap-northeast-1a],
          launchTemplate: { id: lt-0123456789abcdef0 },
        }
      own-version: { instanceTypes: [m6i.large], launchTemplate: { id: lt-0123456789abcdef0, version: 5 } }
    nodePools:
      reserved:
        instanceTypes: [p5en.48xlarge]
        efa: true
        availabilityZones: [ap-northeast-1c]
        capacityReservation: [cr-0fedcba9876543210, cr-0aaaaaaaaaaaaaaaa]
        capacityTypes: [capacity-block]
        terminationGracePeriod: 48h
        startupTaints: [example.com/warming:NoSchedule]
        kubelet:
          clusterDNS: 172.20.0.10
          maxPods: 60
          podsPerCore: 2
          systemReserved: { cpu: 1, memory: 2Gi }
          kubeReserved: { pid: 1000 }
          evictionHard: { memory.available: 5%, pid.available: 100 }
          evictionSoft: { memory.available: 500Mi }
          evictionSoftGracePeriod: { memory.available: 1m }
          evictionMaxPodGracePeriod: 60
          imageGCHighThresholdPercent: 70
          imageGCLowThresholdPercent: 50
          cpuCFSQuota: false
        localStorage: raid0
        preBootstrapCommands: [echo one, echo two]
        weight: 10
      hpc: { instanceTypes: [c5n.18xlarge], efa: true, availabilityZones: [ap-northeast-1a] }
      rocket:
        profile: serving
        amiFamily: bottlerocket
        amiVersion: v1.53.0
        requirements: [{ key: karpenter.k8s.aws/instance-family, operator: In, values: [g6, g6e] }]
        disruption: { budgets: [{ nodes: 0, schedule: "0 9 * * 1-5", duration: 8h }] }
    addons:
      vpc-cni: { identity: pod-identity }
      kube-proxy: { version: v1.35.0-eksbuild.2 }
      aws-ebs-csi-driver: { identity: irsa }
      aws-efs-csi-driver: {}
      aws-fsx-csi-driver: { roleArn: arn:aws:iam::111122223333:role/fsx }
  far:
    region: us-east-1
    nodeOnlyZones: [us-east-1f, us-east-1-atl-2a]
    nodeGroups:
      far: { instanceTypes: [m6i.large], availabilityZones: [us-east-1a, us-east-1b, us-east-1f] }
    nodePools:
      local: { availabilityZones: [us-east-1-atl-2a] }
  bare:
    region: us-west-2
    addons: { vpc-cni: false, coredns: false, kube-proxy: false, eks-pod-identity-agent: false }
    apps: { karpenter: false, node-feature-discovery: false, aws-efa-k8s-device-plugin: false }
