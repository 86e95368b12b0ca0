// The one description of gitops.yaml: validation, the editor's JSON Schema and the reference page all come from it.
// A cluster's keys are all optional here because they may come from another layer; resolving checks the sum.
import { PIN_TYPES } from "./pin-types";
import * as z from "zod";
import * as field from "./fields";
import { list, shaped, whole } from "./fields";

export const API_VERSION = "gitops-init/v1";

/** A map in which every key may be left out. */
function section<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<{ [K in keyof Shape]: z.ZodOptional<Shape[K]> }, z.core.$strict> {
  return z.strictObject(shape).partial();
}

/** Named entries. `false` removes an inherited one, and `true` adds one with no settings. */
function entries<T extends z.ZodType>(
  name: z.ZodString,
  entry: T,
): z.ZodRecord<z.ZodString, z.ZodUnion<[T, z.ZodBoolean]>> {
  return z.record(name, z.union([entry, z.boolean()]));
}

const nodes = {
  instanceTypes: list(field.instanceType).describe(
    "EC2 instance types. The AMI type and accelerator labels follow from them.",
  ),
  availabilityZones: list(field.zone).describe(
    "Zones for these nodes. Default: the cluster's `availabilityZones`; with `efa`, the first.",
  ),
  efa: z.boolean().describe("Attach every EFA interface, in one zone and one placement group."),
  amiFamily: z.enum(["al2023", "bottlerocket"]).describe("Default: `al2023`."),
  amiVersion: shaped(
    /^v?\d[\w.-]*$/,
    "a pinned AMI release such as v20260917 (pool) or 1.36.4-20260917 (group)",
  ).describe(
    "On a pool, the alias version (`v20260917`; required for Bottlerocket). On a group, the release version; default: EKS's at creation.",
  ),
  volumeSize: whole(1, 65536).describe("GiB for images and pods. Default: 200 with accelerators, else 50."),
  volumeType: z.enum(["gp3", "gp2", "io1", "io2"]).describe("Default: `gp3`. Volumes are always encrypted."),
  volumeIops: whole(100, 256000).describe("Provisioned IOPS, for `gp3`, `io1` and `io2`."),
  volumeThroughput: whole(125, 2000).describe("MiB/s, for `gp3`."),
  localStorage: z.enum(["raid0"]).describe("Stripe the local NVMe disks and keep images and pod storage there."),
  capacityReservation: field.awsId("cr").describe("Launch into this capacity reservation or capacity block."),
  placementGroup: z
    .union([shaped(/^[\w.:/=+@ -]{1,255}$/, "a placement group's name"), z.literal(false)])
    .describe(
      "An existing placement group, or `false` for none. Default: a new one for EFA nodes without a reservation.",
    ),
  labels: z.record(field.labelKey, field.labelValue).describe("Node labels, added to the derived ones."),
  taints: list(field.taint).describe(
    "`key=value:NoSchedule` or `{key, value, effect}`. Default: the accelerator's taint, if there is one; `[]` for none.",
  ),
  tags: field.tags.describe("AWS tags for these instances, added to the cluster's."),
  preBootstrapCommands: list(field.text).describe("Shell commands to run before the node joins. AL2023 only."),
};

const nodeGroup = section({
  ...nodes,
  minSize: whole(0, 100000).describe("Default: 0."),
  desiredSize: whole(0, 100000).describe("The size at creation; Terraform ignores later changes. Default: `minSize`."),
  maxSize: whole(1, 100000).describe("Default: `desiredSize`, and at least 1."),
  capacityType: z.enum(["on-demand", "spot", "capacity-block"]).describe("Default: `on-demand`."),
  launchTemplate: section({
    id: field.awsId("lt").describe("Required."),
    version: whole(1, 1_000_000).describe("Default: the template's default version."),
  }).describe("Your own launch template. Disks, placement, reservations and commands then belong in it."),
  iamPolicies: list(field.policyArn).describe("Extra policies for this group's node role."),
  update: section({
    maxUnavailable: whole(1, 100).describe("Nodes replaced at once."),
    maxUnavailablePercentage: whole(1, 100).describe("The same as a share of the group. Default: 33."),
    strategy: z
      .enum(["default", "minimal"])
      .describe("`minimal` stops a node before it starts the replacement. Default: `minimal` with a reservation."),
  }).describe("How a rolling update proceeds."),
  repair: z
    .boolean()
    .describe("Let EKS replace unhealthy nodes. It brings the add-on `eks-node-monitoring-agent`. Default: `false`."),
  kubernetesVersion: field.kubernetesVersion.describe(
    "Holds a running group up to three minor versions behind the control plane. Default: the cluster's.",
  ),
});

const requirement = z.strictObject({
  key: field.labelKey.describe("A node label. Required."),
  operator: z.enum(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]).describe("Required."),
  values: list(field.labelValue).optional().describe("For `Gt` and `Lt`, one whole number."),
  minValues: whole(1, 50).optional().describe("The fewest values that a launch must be able to choose from."),
});

const budget = z.strictObject({
  nodes: shaped(/^((100|\d{1,2})%|\d+)$/, "a number of nodes, or a share such as 10%").meta({
    type: ["string", "number"],
    description: "How many nodes may go at once, as a number or a share. Required.",
  }),
  reasons: list(z.enum(["Underutilized", "Empty", "Drifted"]))
    .optional()
    .describe("Default: all."),
  schedule: shaped(/^(@(annually|yearly|monthly|weekly|daily|midnight|hourly)|\S+( \S+){4})$/, "a cron schedule")
    .optional()
    .describe("When the budget starts to apply, in UTC. Default: always."),
  duration: shaped(/^(\d+[hm]|\d+h\d+m)$/, "a duration such as 8h or 1h30m")
    .optional()
    .describe("How long it then applies."),
});

const finiteDuration = shaped(/^(\d+[smh])+$/, "a duration such as 30m or 48h");
const reserved = z.record(
  shaped(/^(cpu|memory|ephemeral-storage|pid)$/, "cpu, memory, ephemeral-storage or pid"),
  field.quantity,
);
const evictionSignal = shaped(
  /^((memory|pid)\.available|(nodefs|imagefs)\.(available|inodesFree))$/,
  "an eviction signal such as memory.available or nodefs.inodesFree",
);
const thresholds = z.record(
  evictionSignal,
  shaped(
    /^((100|\d{1,2}(\.\d{1,2})?)%|\d+(\.\d+)?(k|[MGTPE]|[KMGTPE]i)?)$/,
    "a share such as 10%, or a quantity such as 500Mi",
  ).meta({ type: ["string", "number"] }),
);

const kubelet = section({
  clusterDNS: list(z.union([z.ipv4(), z.ipv6()], "an IP address")).describe("The DNS servers that pods use."),
  maxPods: whole(0, 100000).describe("The most pods on a node."),
  podsPerCore: whole(0, 100000).describe("The most pods for each CPU."),
  systemReserved: reserved.describe("What is set aside for the operating system."),
  kubeReserved: reserved.describe("What is set aside for Kubernetes itself."),
  evictionHard: thresholds.describe("By signal, the level at which pods are evicted at once."),
  evictionSoft: thresholds.describe("By signal, the level at which pods are evicted after a grace period."),
  evictionSoftGracePeriod: z.record(evictionSignal, finiteDuration).describe("That period, for each soft signal."),
  evictionMaxPodGracePeriod: whole(0, 1_000_000).describe("The most seconds that a pod gets in a soft eviction."),
  imageGCHighThresholdPercent: whole(0, 100).describe("The disk use at which unused images are deleted."),
  imageGCLowThresholdPercent: whole(0, 100).describe("The disk use at which that stops."),
  cpuCFSQuota: z.boolean().describe("Whether CPU limits are enforced."),
});

const nodePool = section({
  ...nodes,
  profile: z
    .enum(["training", "serving"])
    .describe(
      "`training` never interrupts a busy node. `serving` expires, consolidates and follows drift. Default: `training` with accelerators or EFA, else `serving`.",
    ),
  capacityReservation: list(field.awsId("cr")).describe("Launch into these capacity reservations or capacity blocks."),
  capacityTypes: list(z.enum(["on-demand", "spot", "reserved", "capacity-block"])).describe(
    "To Karpenter, a `capacity-block` is `reserved`. Default: `on-demand`; `reserved` with a reservation.",
  ),
  requirements: z
    .array(requirement)
    .describe("More NodePool requirements. Unless these or `instanceTypes` choose types: general-purpose x86 ones."),
  limits: z.record(field.labelKey, field.quantity).describe("The most that the pool may hold, such as `cpu: 256`."),
  expireAfter: field.karpenterDuration.describe("Default: `Never` for `training`, else `720h`."),
  disruption: section({
    consolidationPolicy: z
      .enum(["WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"])
      .describe("Default: `WhenEmpty` for `training`, else `WhenEmptyOrUnderutilized`."),
    consolidateAfter: field.karpenterDuration.describe("Default: `10m` for `training`, else `5m`."),
    budgets: z.array(budget).describe("Karpenter's budgets. Default for `training`: drift never replaces a busy node."),
  }).describe("When Karpenter may take nodes away."),
  weight: whole(1, 100).describe(
    "Pools with more weight are tried first. Default: none, or 1 to put an ordinary pool before an untainted EFA or accelerator pool.",
  ),
  terminationGracePeriod: finiteDuration.describe(
    "How long a node may drain before its pods are deleted. Default: no limit.",
  ),
  startupTaints: list(field.taint).describe("Taints that a DaemonSet of yours removes once the node is ready."),
  kubelet: kubelet.describe("Kubelet settings, as in an EC2NodeClass."),
});

const addon = section({
  version: shaped(
    /^(latest|default|v\d+\.\d+\.\d+-eksbuild\.\d+)$/,
    "latest, default, or a version such as v1.19.2-eksbuild.1",
  ).describe("A pinned version, `latest`, or `default` (the default): EKS's choice for the cluster's version."),
  identity: z
    .enum(["irsa", "pod-identity", "node-role"])
    .describe(
      "How `vpc-cni` (default `irsa`) or the EBS or EFS driver (default `pod-identity`) gets its permissions. `node-role` is for `vpc-cni` only.",
    ),
  roleArn: field.roleArn.describe("An existing role for the add-on, in place of one that we create."),
  configuration: field.freeMap.describe("The add-on's configuration values, over those that we derive."),
});

const app = section({
  repository: shaped(
    /^(https?|oci):\/\/[\w.-]+(:\d+)?(\/[\w.~%+/-]*)?$/,
    "an https:// or oci:// URL without credentials",
  ).describe("The chart repository. An app that is not built in needs this, `git` or `path`."),
  chart: shaped(/^[A-Za-z0-9][\w.-]*$/, "a chart's name").describe("Default: the app's name."),
  version: field.chartVersion.describe("An exact chart version. Under `defaults` it only seeds new clusters."),
  namespace: field.dnsName.describe(
    "Default: a built-in app's own, else the app's name. When set, manifests are moved into it.",
  ),
  dependsOn: list(field.dnsName).describe("Apps that must be ready first."),
  values: field.freeMap.describe("Helm values, over those that we derive."),
  path: field.folder.describe("A folder of your own manifests, from the folder of this file."),
  git: section({
    url: field.gitUrl.describe("Required for an app that is not built in."),
    tag: field.gitTag.describe("Required too. Under `defaults` it only seeds new clusters."),
    path: field.folder.describe("The folder in that repository. Default: its top."),
    type: z
      .enum(["chart", "manifests"])
      .describe(
        "Default: `chart` with `chart` or `values`, or in a folder such as `charts` or `helm`; else `manifests`.",
      ),
  }).describe("A chart or manifests in another git repository."),
  substitute: z
    .union([z.record(field.variableName, field.text), z.boolean()])
    .describe("Has Flux fill in `${CLUSTER_NAME}`, `${AWS_REGION}` and these variables in the manifests."),
  secretRef: field.objectName.describe(
    "The Secret in `flux-system` that opens `repository` or `git`. Private ECR needs none.",
  ),
  iam: section({
    serviceAccount: field.objectName.describe("Default: `serviceAccount.name` in the values, else the app's name."),
    policies: list(z.union([field.policyArn, field.managedPolicyName])).describe(
      "Managed policies, by ARN. Those of AWS may go by name.",
    ),
    statements: z.array(field.iamStatement).describe("The role's inline policy."),
  }).describe("An IAM role through Pod Identity. For a built-in app, more permissions."),
});

const bucketName = shaped(/^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/, "an S3 bucket's name");

const storage = section({
  type: z
    .enum(["ebs", "fsx-lustre", "s3"])
    .describe("Required. `ebs` is an encrypted gp3 StorageClass. The others are a claim in each namespace."),
  default: z.boolean().describe("For `ebs`: claims that name no class get this one. Default: `false`."),
  size: whole(1, 10_000_000).describe("Required for `fsx-lustre`: GiB, 1200 or a multiple of 2400. It can only grow."),
  zone: field.zone.describe("Required for `fsx-lustre`. Use the zone of the nodes that read it."),
  throughput: z.literal([125, 250, 500, 1000]).describe("For `fsx-lustre`: MB/s for each TiB. Default: 250."),
  bucket: bucketName.describe("Required for `s3`: a bucket that exists."),
  readOnly: z.boolean().describe("For `s3`. Default: `false`."),
  namespaces: list(field.dnsName).describe("Required for `fsx-lustre` and `s3`. We create them."),
});

const queue = section({
  namespaces: list(field.dnsName).describe("Required. Each gets a LocalQueue of this name. We create them."),
  nodes: list(field.awsName).describe("Required. The node groups and pools for its jobs, in the order to try them."),
});

const accessEntry = section({
  principalArn: field.principalArn.describe("Required."),
  type: z
    .enum(["STANDARD", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX", "EC2"])
    .describe("Default: `STANDARD`."),
  username: field.text.describe("The principal's Kubernetes user name."),
  kubernetesGroups: list(field.text).describe("Groups that your RBAC bindings name."),
  policies: z
    .array(
      z.strictObject({
        arn: field.accessPolicyArn.describe("Required."),
        namespaces: list(shaped(/^[a-z0-9*-]+$/, "a namespace"))
          .optional()
          .describe("Default: the whole cluster."),
      }),
    )
    .describe("EKS access policies; cluster-wide without `namespaces`."),
});

const podIdentityAssociation = section({
  namespace: field.dnsName.describe("Required."),
  serviceAccount: field.objectName.describe("Default: the entry's name."),
  roleArn: field.roleArn.describe("An existing role."),
  iamPolicies: list(field.policyArn).describe("Policies for a role that we create, in place of `roleArn`."),
});

const subnetsByZone = z.record(field.zone, field.awsId("subnet"));
const selector = z
  .union([
    z.record(field.text, field.text),
    z.array(shaped(/^(subnet|sg)-[0-9a-f]+$/, "a subnet or security group id")),
  ])
  .describe("Tags to match, or a list of ids. Default: the `karpenter.sh/discovery` tag.");

export const clusterSchema = section({
  name: field.awsName.describe("The EKS name. Default: the cluster's key."),
  region: field.region.describe("Required."),
  kubernetesVersion: field.kubernetesVersion.describe("Default: the version already generated, else the build's."),
  availabilityZones: list(field.zone).describe(
    "Default: those of `vpc.subnets.private`, else the region's first three.",
  ),
  nodeOnlyZones: list(field.zone).describe(
    "More zones, Local Zones too, for the groups and pools that name them. Adding one replaces nothing.",
  ),
  tags: field.tags.describe("AWS tags for everything that the cluster creates."),
  admins: list(field.principalArn).describe(
    "IAM roles and users with full access. Default: whoever applies the Terraform.",
  ),
  accessEntries: entries(field.awsName, accessEntry).describe("Other principals' access, by a name of your choice."),
  endpoint: section({
    public: z.boolean().describe("Default: `true`."),
    private: z.boolean().describe("Default: `true`."),
    publicCidrs: list(field.cidr).describe("Who may reach the public endpoint. Default: anyone."),
    privateCidrs: list(field.cidr).describe("Who may reach the private endpoint, beside the VPC itself."),
  }).describe("The Kubernetes API endpoint."),
  vpc: section({
    cidr: field.cidr.describe("The range of a new VPC, /16 to /20. Default: `10.0.0.0/16`."),
    natGateway: z.enum(["single", "per-zone"]).describe("Default: `per-zone`."),
    id: field.awsId("vpc").describe("An existing VPC. We never tag or change it."),
    subnets: section({
      private: subnetsByZone.describe("Subnet ids by zone, for nodes and the control plane. Required with `id`."),
      public: subnetsByZone.describe("Subnet ids by zone; only passed on as an output."),
    }).describe("The subnets of an existing VPC."),
  }).describe("A new VPC, or with `id` an existing one."),
  serviceCidr: field.cidr.describe("The range of Service addresses. Fixed once the cluster exists."),
  logging: section({
    types: list(z.enum(["api", "audit", "authenticator", "controllerManager", "scheduler"])).describe(
      "Default: `api`, `audit` and `authenticator`.",
    ),
    retentionDays: z
      .literal([
        1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
      ])
      .describe("Default: 90."),
  }).describe("Control plane logs in CloudWatch."),
  secretsEncryption: section({
    kmsKeyArn: field.kmsKeyArn.describe("Default: a key that Terraform creates."),
  }).describe("The key that encrypts Kubernetes Secrets."),
  podIdentityAssociations: entries(field.awsName, podIdentityAssociation).describe(
    "IAM roles for your service accounts.",
  ),
  nodeIamPolicies: list(field.policyArn).describe("Extra policies for every node role, Karpenter's included."),
  terraform: z
    .union([
      section({
        backend: section({
          bucket: bucketName.describe("Required."),
          key: shaped(/^[\w./=-]+$/, "an S3 key such as eks/research.tfstate").describe(
            "Default: `<cluster>/terraform.tfstate`.",
          ),
          region: field.region.describe("The bucket's region. Default: the cluster's."),
        }).describe("S3 state, with locking."),
        ci: z
          .union([z.enum(["plan", "apply"]), z.literal(false)])
          .describe(
            "A workflow and its roles. It plans each pull request, and with `apply` applies an approved merge.",
          ),
        account: shaped(/^\d{12}$/, "an AWS account's id of 12 digits").describe(
          "The cluster's AWS account, for `ci`. Default: that of `admins`.",
        ),
      }),
      z.boolean(),
    ])
    .describe("`false` writes only the Flux side, for a cluster that already exists."),
  karpenter: section({
    nodeRole: field.iamName.describe("The role of Karpenter's nodes. Required for pools with `terraform: false`."),
    interruptionQueue: shaped(/^[\w-]{1,80}$/, "an SQS queue's name, not its ARN or URL").describe("The queue's name."),
    serviceAccountRole: field.roleArn.describe("The controller's IRSA role. Leave it out with Pod Identity."),
    subnetSelector: selector,
    securityGroupSelector: selector,
    efaSecurityGroup: field
      .awsId("sg")
      .describe("A group with all-protocol ingress and egress rules to itself, for EFA pools."),
  }).describe("With `terraform: false`, the names of what exists in AWS."),
  promote: section({
    from: field.awsName.describe("The cluster that gets each version first."),
    after: field.duration.describe("How long it must have had the version. Default: 0."),
  }).describe("Offer this cluster only the versions that another one runs."),
  nodeGroups: entries(field.awsName, nodeGroup).describe("EKS managed node groups. `system` is built in."),
  nodePools: entries(field.dnsName, nodePool).describe("Karpenter node pools. `general` is built in."),
  addons: entries(shaped(/^[a-z0-9][a-z0-9_-]{0,99}$/, "an EKS add-on's name"), addon).describe(
    "EKS add-ons. `vpc-cni`, `coredns`, `kube-proxy` and `eks-pod-identity-agent` are built in.",
  ),
  apps: entries(field.dnsName, app).describe(
    "The charts and manifests that Flux runs: the built-in ones and your own.",
  ),
  storage: entries(field.dnsName, storage).describe("Volumes, file systems and buckets. Each brings its CSI driver."),
  queues: entries(field.dnsName, queue).describe("Kueue queues, with quotas that follow the nodes. They bring Kueue."),
});

const updateRule = z.strictObject({
  match: list(field.text).describe("A chart, module or release name; `*` matches anything."),
  allowedVersions: field.text.optional().describe("A semver range such as `<22`."),
  ignore: z
    .union([z.boolean(), list(field.text)])
    .optional()
    .describe("`true` offers nothing; a list names versions to leave out."),
  group: field.dnsName.optional().describe("Updates in the same group and cluster share a pull request."),
  automerge: z
    .union([z.enum(["patch", "minor", "major"]), z.boolean()])
    .optional()
    .describe("The largest step that may merge itself when `check` finds nothing new. `true` means `minor`."),
});

const CRON_FIELD = "[\\dA-Za-z*,/-]+";

export const configSchema = section({
  apiVersion: z.literal(API_VERSION).describe("The format of this file. Required with `clusters`."),
  github: section({
    repository: shaped(/^[A-Za-z0-9][\w-]*\/(?!\.+$)[\w.-]+$/, "OWNER/REPO").describe("`OWNER/REPO`."),
    branch: shaped(/^(?!.*(\.\.|\/[./]|\.lock$))\w([\w./-]*\w)?$/, "a branch name")
      .meta({ type: ["string", "number"] })
      .describe("The branch that Flux follows. Default: `main`."),
    folder: shaped(/^(\.|(?!(.*\/)?\.\.(\/|$))[^/].*)$/, "a path from the top of the repository").describe(
      "This folder's path in the repository that Flux reads, or `.` for its top. Default: what git says.",
    ),
  }).describe("Where the repository lives."),
  defaults: clusterSchema.describe("Settings for every cluster."),
  clusters: z
    .record(field.awsName, clusterSchema)
    .describe("Clusters, by the key that names their folders and branches."),
  updates: section({
    schedule: shaped(
      new RegExp(`^${CRON_FIELD}( +${CRON_FIELD}){4}$`),
      'a cron schedule of five fields, such as "17 6 * * 1-5"',
    ).describe("When the bot runs, in UTC. Default: `17 6 * * 1-5`."),
    labels: list(field.text).describe("Labels for its pull requests."),
    reviewers: list(shaped(/^@?[\w.-]+(\/[\w.-]+)?$/, "a GitHub user or ORG/TEAM")).describe(
      "Users, or teams as `ORG/TEAM`.",
    ),
    maxOpen: whole(0, 1000).describe("The most pull requests open at once. Default: 10."),
    minimumReleaseAge: field.duration.describe("Offer a version only once it is this old."),
    types: list(z.enum(PIN_TYPES)).describe("The types of pin that get updates. Default: all but `image`."),
    rules: z.array(updateRule).describe("Rules for matching pins. Later rules win."),
  }).describe("The version-bump bot."),
  mirrors: z
    .record(shaped(/^[\w.-]+(:\d+)?$/, "a host name"), field.httpUrl)
    .describe("`HOST: URL`, as with `--mirror`."),
  variables: z
    .record(field.variableName, field.text)
    .describe("Stand-ins for `postBuild` variables that only the cluster knows, as with `--var`."),
  check: section({ ignore: list(field.text).describe("Rule ids to leave out.") }).describe("Settings of `check`."),
  tool: shaped(/^[\w@.][\w@.:/+#=~^-]*$/, "an npm install spec such as github:OWNER/REPO#COMMIT").describe(
    "An npm install spec that the workflows use, in place of the copy under `.gitops/`.",
  ),
});

export type Settings = z.output<typeof configSchema>;
export type ClusterSettings = z.output<typeof clusterSchema>;
export type NodeGroupSettings = z.output<typeof nodeGroup>;
export type NodePoolSettings = z.output<typeof nodePool>;
export type KubeletSettings = z.output<typeof kubelet>;
export type AddonSettings = z.output<typeof addon>;
export type AppSettings = z.output<typeof app>;
export type StorageSettings = z.output<typeof storage>;
export type AccessEntrySettings = z.output<typeof accessEntry>;
export type Requirement = z.output<typeof requirement>;
export type Budget = z.output<typeof budget>;
export type UpdateRule = z.output<typeof updateRule>;
