import { parse, stringify } from "yaml";
import { importEksctl, type EksctlOptions } from "../../../src/commands/init/eksctl";

export const ROLE = "arn:aws:iam::111122223333:role";
export const POLICY = "arn:aws:iam::aws:policy";
export const ACCESS = "arn:aws:eks::aws:cluster-access-policy";

export const eksctlFile = (fields: object) =>
  stringify({
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name: "lab", region: "us-west-2" },
    ...fields,
  });

/** The imported cluster's settings, and the paths left out. */
export function imported(fields: object | string, options: EksctlOptions = {}) {
  const result = importEksctl("cluster.yaml", typeof fields === "string" ? fields : eksctlFile(fields), options);
  const { clusters } = parse(result.text);
  return { ...result, cluster: clusters[Object.keys(clusters)[0]!], left: result.leftOut.map(({ path }) => path) };
}

/** Most of what the import maps, as a user would type it. */
export const TRAINING = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: training
  region: us-east-2
  version: 1.34
  tags:
    cost-centre: 42
    release: 1.10
availabilityZones: [us-east-2a, us-east-2b]
kubernetesNetworkConfig:
  serviceIPv4CIDR: 172.20.0.0/16
cloudWatch:
  clusterLogging:
    enableTypes: [audit]
    logRetentionInDays: 30
secretsEncryption:
  keyARN: arn:aws:kms:us-east-2:111122223333:key/0a1b2c3d
accessConfig:
  accessEntries:
    - principalARN: ${ROLE}/reader
      accessPolicies:
        - policyARN: ${ACCESS}/AmazonEKSViewPolicy
          accessScope:
            type: namespace
            namespaces: [jobs]
iam:
  podIdentityAssociations:
    - namespace: jobs
      serviceAccountName: loader
      permissionPolicyARNs: [${POLICY}/AmazonS3ReadOnlyAccess]
addons:
  - name: aws-ebs-csi-driver
    version: latest
karpenter:
  version: 1.14.1
managedNodeGroups:
  - name: core
    instanceTypes: [m6i.large, m5.large]
    spot: true
    desiredCapacity: 2
    ssh:
      allow: true
  - name: p5
    instanceType: p5.48xlarge
    efaEnabled: true
    availabilityZones: [us-east-2b]
    minSize: 0
    maxSize: 4
    labels:
      dedicated: true
    taints:
      - key: dedicated
        value: true
        effect: NoSchedule
    instanceMarketOptions:
      marketType: capacity-block
    capacityReservation:
      capacityReservationTarget:
        capacityReservationID: cr-0123456789abcdef0
    preBootstrapCommands:
      - echo "\${HOSTNAME} %{ready}" > /etc/motd
nodeGroups:
  - name: edge
    amiFamily: Bottlerocket
    instanceType: m7g.large
    desiredCapacity: 1
`;
