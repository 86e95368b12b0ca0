// Plans the generated Terraform with the real modules and provider, and reads what would be created.
import { beforeAll, describe, expect, test } from "vitest";
import { buildCluster } from "../manifests/samples";
import { NEW_TYPE_CARDS, startAwsStub, TEMPLATE_VERSIONS, VPC_RANGES } from "../support/aws-stub";
import { lacksTofu, realModules, rootModule } from "../support/tofu";
import { lacks } from "../support/tools";
import { terraformRoots } from "./terraform-roots";

const ZONES = ["us-east-1", "us-east-2", "us-west-2", "ap-northeast-1"].flatMap((region) =>
  [..."abc"].map((z) => region + z),
);

async function tryPlan(source: string, zones = ZONES) {
  const [root, aws] = await Promise.all([rootModule(source, { real: true }), startAwsStub(zones)]);
  const result = await root.run(["plan", "-no-color", "-input=false", "-out=plan"], { AWS_ENDPOINT_URL: aws.url });
  await aws.close();
  return { root, ...result };
}

async function plan(config: string, key: string) {
  const { repo, roots } = await terraformRoots(config);
  const { root, code, stdout, stderr } = await tryPlan(roots[key]);
  expect(stderr).toBe("");
  expect(code).toBe(0);
  console.log(`${config}, ${key}: ${/^Plan: .*/m.exec(stdout)?.[0]}`);
  const changes = (await root.run(["show", "-json", "plan"])).json().resource_changes;
  const inMode =
    (mode: string) =>
    (type: string, within = "") =>
      changes
        .filter((one) => one.mode === mode && one.type === type && one.address.includes(within))
        .map((one) => one.change.after);
  const all = inMode("managed");
  return {
    all,
    lookups: inMode("data"),
    repo,
    ofGroup: (name: string, type: string) => all(type, `eks_managed_node_group["${name}"]`),
    addon: (name: string) => all("aws_eks_addon").find((addon) => addon.addon_name === name),
    holdersOf: (policy: string) =>
      all("aws_iam_role_policy_attachment")
        .flatMap((one) => (one.policy_arn?.endsWith(`/${policy}`) ? one.role : []))
        .sort(),
  };
}

type Plan = Awaited<ReturnType<typeof plan>>;

function interfacesOf(planned: Plan, group: string) {
  const [{ network_interfaces }] = planned.ofGroup(group, "aws_launch_template");
  return network_interfaces.map((one) => `${one.network_card_index}/${one.device_index} ${one.interface_type}`);
}

const efaOnly = (last: number) => Array.from({ length: last }, (_, index) => `${index + 1}/1 efa-only`);

describe.skipIf(lacksTofu() || lacks("kustomize") || !realModules())("tofu plan", () => {
  describe("gpu-training.yaml", () => {
    let planned: Plan;
    beforeAll(async () => void (planned = await plan("gpu-training.yaml", "training")));

    test("groups have their taints, labels, sizes and AMI type", () => {
      expect(planned.ofGroup("p5", "aws_eks_node_group")).toMatchObject([
        {
          ami_type: "AL2023_x86_64_NVIDIA",
          labels: { workload: "training", "vpc.amazonaws.com/efa.present": "true", "nvidia.com/gpu.present": "true" },
          scaling_config: [{ min_size: 0, desired_size: 0, max_size: 8 }],
          taint: [
            { key: "team", value: "ml", effect: "NO_EXECUTE" },
            { key: "nvidia.com/gpu", value: "true", effect: "NO_SCHEDULE" },
          ],
        },
      ]);
      const [system] = planned.ofGroup("system", "aws_eks_node_group");
      expect(system.taint).toEqual([{ key: "dedicated", value: "infrastructure-base", effect: "NO_SCHEDULE" }]);
    });

    test("an EFA group has every interface, its placement group and rules to itself", () => {
      expect(interfacesOf(planned, "p5")).toEqual(["0/0 efa", ...efaOnly(31)]);
      const [template] = planned.ofGroup("p5", "aws_launch_template");
      expect(planned.ofGroup("p5", "aws_placement_group")).toMatchObject([{ strategy: "cluster" }]);
      expect(template.placement).toHaveLength(1);
      expect(template.block_device_mappings[0].ebs).toMatchObject([{ volume_size: 500, encrypted: "true" }]);
      expect(atob(template.user_data)).toContain('"strategy": "RAID0"');
      for (const direction of ["ingress", "egress"]) {
        expect(planned.ofGroup("p5", `aws_vpc_security_group_${direction}_rule`)).toMatchObject([
          { ip_protocol: "-1" },
        ]);
      }
    });

    test("all nodes share a group that is open to itself both ways, and to the control plane", () => {
      const readRule = (key: string) => planned.all("aws_security_group_rule", `.node["${key}"]`);
      expect(readRule("ingress_self_all")).toMatchObject([{ type: "ingress", protocol: "-1", self: true }]);
      expect(readRule("egress_self_all")).toMatchObject([{ type: "egress", protocol: "-1", self: true }]);
      expect(readRule("ingress_cluster_all")).toMatchObject([{ type: "ingress", protocol: "-1", cidr_blocks: null }]);
    });

    test("a reserved group stops a node before it starts another, and has time for it", () => {
      expect(planned.ofGroup("p5en-block", "aws_eks_node_group")).toMatchObject([
        { update_config: [{ max_unavailable_percentage: 33, update_strategy: "MINIMAL" }], timeouts: { update: "6h" } },
      ]);
    });

    test("a capacity block has its market, its reservation and no placement group", () => {
      expect(planned.ofGroup("p5en-block", "aws_eks_node_group")[0].capacity_type).toBe("CAPACITY_BLOCK");
      expect(planned.ofGroup("p5en-block", "aws_launch_template")[0]).toMatchObject({
        instance_type: "p5en.48xlarge",
        instance_market_options: [{ market_type: "capacity-block" }],
        capacity_reservation_specification: [
          { capacity_reservation_target: [{ capacity_reservation_id: "cr-0123456789abcdef0" }] },
        ],
        placement: [],
      });
      expect(interfacesOf(planned, "p5en-block")).toEqual(["0/0 efa", ...efaOnly(15)]);
    });

    test("add-ons are tagged, overwrite conflicts and have their configuration", () => {
      const addons = planned.all("aws_eks_addon");
      expect(addons.map((addon) => addon.addon_name).sort()).toEqual([
        "aws-ebs-csi-driver",
        "coredns",
        "eks-pod-identity-agent",
        "kube-proxy",
        "vpc-cni",
      ]);
      for (const addon of addons) {
        expect(addon).toMatchObject({
          tags: { team: "ml" },
          resolve_conflicts_on_create: "OVERWRITE",
          resolve_conflicts_on_update: "OVERWRITE",
        });
      }
      expect(planned.all("aws_eks_addon", "before_compute").map((addon) => addon.addon_name)).not.toContain("coredns");
      expect(JSON.parse(planned.addon("vpc-cni").configuration_values)).toEqual({
        env: { ENABLE_PREFIX_DELEGATION: "true" },
      });
      expect(JSON.parse(planned.addon("coredns").configuration_values).tolerations).toMatchObject([
        { key: "dedicated" },
      ]);
      expect(planned.addon("aws-ebs-csi-driver").pod_identity_association).toMatchObject([
        { service_account: "ebs-csi-controller-sa" },
      ]);
      // Their versions are looked up during the apply.
      const latest = planned.lookups("aws_eks_addon_version").filter((lookup) => lookup.most_recent);
      expect(latest).toMatchObject([{ addon_name: "coredns", kubernetes_version: "1.35" }]);
    });

    test("only vpc-cni's role carries the CNI policy", () => {
      expect(planned.holdersOf("AmazonEKS_CNI_Policy")).toEqual(["training-vpc-cni"]);
      expect(planned.holdersOf("AmazonEBSCSIDriverPolicy")).toEqual(["training-ebs-csi"]);
    });

    test("everything that Karpenter's manifests name would be created", async () => {
      const objects = await buildCluster(planned.repo, "training");
      const release = objects.find((one) => one.kind === "HelmRelease" && one.metadata.name === "karpenter");
      const { settings, serviceAccount } = release.spec.values;
      expect(planned.all("aws_eks_cluster")).toMatchObject([{ name: settings.clusterName }]);
      expect(planned.all("aws_sqs_queue")).toMatchObject([{ name: settings.interruptionQueue }]);
      expect(planned.all("aws_eks_pod_identity_association")).toMatchObject([
        { namespace: release.metadata.namespace, service_account: serviceAccount.name },
      ]);
      const { spec } = objects.find((one) => one.kind === "EC2NodeClass" && one.metadata.name === "burst");
      const selected = (type, term) =>
        planned
          .all(type)
          .filter((one) =>
            term.name ? one.name === term.name : Object.entries(term.tags).every(([k, v]) => one.tags?.[k] === v),
          );
      expect(selected("aws_iam_role", { name: spec.role })).toHaveLength(1);
      expect(selected("aws_placement_group", spec.placementGroupSelector)).toHaveLength(1);
      expect(spec.securityGroupSelectorTerms.map((term) => selected("aws_security_group", term).length)).toEqual([
        1, 1,
      ]);
      expect(selected("aws_subnet", spec.subnetSelectorTerms[0]).map((subnet) => subnet.cidr_block)).toEqual([
        "10.20.0.0/19",
        "10.20.32.0/19",
        "10.20.64.0/19",
      ]);
    });
  });

  test("minimal.yaml has the built-in group and add-ons, and its creator as admin", async () => {
    const planned = await plan("minimal.yaml", "research");
    expect(planned.all("aws_eks_node_group")).toMatchObject([
      { instance_types: ["m6i.large"], taint: [{ key: "CriticalAddonsOnly", value: "true", effect: "NO_SCHEDULE" }] },
    ]);
    expect(planned.all("aws_eks_addon")).toHaveLength(4);
    expect(planned.all("aws_eks_access_entry", "cluster_creator")).toHaveLength(1);
    expect(planned.holdersOf("AmazonEKS_CNI_Policy")).toEqual(["research-vpc-cni"]);
  });

  test("fleet.yaml's dev has an Arm EFA group", async () => {
    const planned = await plan("fleet.yaml", "dev");
    expect(planned.ofGroup("hpc", "aws_eks_node_group")).toMatchObject([
      { ami_type: "AL2023_ARM_64_STANDARD", taint: [] },
    ]);
    expect(interfacesOf(planned, "hpc")).toEqual(["0/0 efa"]);
  });

  test("fleet.yaml's prod uses its existing VPC and changes nothing in it", async () => {
    const planned = await plan("fleet.yaml", "prod");
    expect(["aws_vpc", "aws_subnet"].flatMap((type) => planned.all(type))).toEqual([]);
    expect(planned.all("aws_security_group_rule", "private_endpoint")).toMatchObject([{ cidr_blocks: VPC_RANGES }]);
    expect(planned.all("aws_ec2_tag")).toEqual(planned.all("aws_ec2_tag", "cluster_primary_security_group"));
    expect(planned.ofGroup("trainium", "aws_eks_node_group")).toMatchObject([
      {
        ami_type: "AL2023_x86_64_NEURON",
        subnet_ids: ["subnet-0cccccccccccccccc"],
        taint: [{ key: "aws.amazon.com/neuron" }],
      },
    ]);
    expect(interfacesOf(planned, "trainium")).toEqual(["0/0 efa", ...efaOnly(7)]);
  });

  test("a zone that does not offer the type fails the plan, which names those that do", async () => {
    const { roots } = await terraformRoots("gpu preset");
    const { code, stderr } = await tryPlan(roots.research, ["us-west-2c", "us-west-2b"]);
    expect(code).toBe(1);
    expect(stderr.replace(/\s+/g, " ")).toContain(
      'The node group gpu is in us-west-2a, which does not offer g5.8xlarge. Set its availabilityZones to one of: ["us-west-2b","us-west-2c"]',
    );
  });

  test("a cluster with every add-on and app off still plans, outputs included", async () => {
    const planned = await plan("every key", "bare");
    expect(planned.all("aws_eks_addon")).toEqual([]);
    expect(planned.holdersOf("AmazonEKS_CNI_Policy")).toEqual(["bare-node-system"]);
  });

  test("node-only zones get subnets that only their own pools select, and no control plane subnet", async () => {
    const planned = await plan("every key", "far");
    const listZones = (subnets) => subnets.map((subnet) => subnet.availability_zone).sort();
    const own = ["us-east-1a", "us-east-1b", "us-east-1c"];
    expect(listZones(planned.all("aws_subnet", ".intra["))).toEqual(own);
    expect(planned.all("aws_nat_gateway")).toHaveLength(own.length + 1);
    const ranges = planned.all("aws_subnet").map((subnet) => subnet.cidr_block);
    expect(new Set(ranges).size).toBe(own.length * 3 + 3);

    const objects = await buildCluster(planned.repo, "far");
    const listSelected = (pool: string) => {
      const { spec } = objects.find((one) => one.kind === "EC2NodeClass" && one.metadata.name === pool);
      const wanted = spec.subnetSelectorTerms.map(({ tags }) => tags["karpenter.sh/discovery"]);
      return listZones(planned.all("aws_subnet").filter(({ tags }) => wanted.includes(tags["karpenter.sh/discovery"])));
    };
    expect(listSelected("general")).toEqual(own);
    expect(listSelected("local")).toContain("us-east-1-atl-2a");
  });

  describe("every key", () => {
    const name = "a-cluster-with-a-name-of-forty-letters-x";
    let planned: Plan;
    beforeAll(async () => void (planned = await plan("every key", name)));

    test("the cluster has its settings", () => {
      expect(planned.all("aws_eks_cluster")[0]).toMatchObject({
        enabled_cluster_log_types: ["audit"],
        encryption_config: [{ provider: [{ key_arn: expect.stringContaining("key/1234abcd") }] }],
        kubernetes_network_config: [{ service_ipv4_cidr: "172.20.0.0/16" }],
        vpc_config: [{ endpoint_public_access: false, endpoint_private_access: true }],
        tags: { équipe: "données", "cost-center": "0042" },
      });
      expect(planned.all("aws_kms_key")).toEqual([]);
      expect(planned.all("aws_nat_gateway")).toHaveLength(1);
      expect(planned.all("aws_eks_access_entry", "viewers")).toMatchObject([
        { user_name: "viewer", kubernetes_groups: ["viewers"] },
      ]);
      expect(planned.all("aws_eks_access_policy_association", "viewers")[0].access_scope).toEqual([
        { type: "namespace", namespaces: ["ml"] },
      ]);
    });

    test("the private endpoint admits the VPC and the listed ranges, each once", () => {
      expect(planned.all("aws_security_group_rule", '.cluster["ingress_private_endpoint"]')).toMatchObject([
        { type: "ingress", from_port: 443, to_port: 443, cidr_blocks: ["10.8.0.0/20", "10.100.0.0/16"] },
      ]);
    });

    test("EFA can pass both ways between the user's launch template and the other nodes", () => {
      for (const rule of ["nodes_to_primary", "primary_to_nodes"]) {
        expect(planned.all("aws_vpc_security_group_egress_rule", rule)).toMatchObject([{ ip_protocol: "-1" }]);
      }
    });

    test("p6-b300 has no EFA on its first card, and an unknown type has as many cards as AWS says", () => {
      expect(interfacesOf(planned, "b300")).toEqual(["0/0 interface", ...efaOnly(16)]);
      expect(interfacesOf(planned, "future")).toEqual(["0/0 efa", ...efaOnly(NEW_TYPE_CARDS - 1)]);
    });

    test("a named placement group is used, not created", () => {
      expect(planned.ofGroup("named", "aws_launch_template")[0].placement).toMatchObject([
        { group_name: "existing group" },
      ]);
      expect(planned.ofGroup("named", "aws_placement_group")).toEqual([]);
    });

    test("Bottlerocket gets its size on the data volume, and its local disks by a bootstrap command", () => {
      expect(planned.ofGroup("rocket", "aws_eks_node_group")).toMatchObject([
        { ami_type: "BOTTLEROCKET_ARM_64_NVIDIA", capacity_type: "SPOT" },
      ]);
      const [{ block_device_mappings, user_data }] = planned.ofGroup("rocket", "aws_launch_template");
      const data = block_device_mappings.find((one) => one.device_name === "/dev/xvdb");
      expect(data.ebs).toMatchObject([{ volume_size: 300, iops: 6000, throughput: 500 }]);
      expect(atob(user_data)).toContain("[settings.bootstrap-commands.local-storage]\ncommands");
    });

    test("a group has its commands as typed, and its release, update and repair settings", () => {
      expect(atob(planned.ofGroup("x", "aws_launch_template")[0].user_data)).toContain(
        '\necho "${HOME} %{x}" > /etc/motd\n',
      );
      expect(planned.ofGroup("x", "aws_eks_node_group")[0]).toMatchObject({
        release_version: "1.35.2-20260724",
        update_config: [{ max_unavailable: 2, update_strategy: "MINIMAL" }],
        version: "1.35",
        node_repair_config: [{ enabled: true }],
        tags: { owner: "x", équipe: "données" },
      });
    });

    test("the user's launch template is used at its default version unless one is given", () => {
      const used = (group: string) => planned.ofGroup(group, "aws_eks_node_group")[0].launch_template;
      expect(used("own-template")).toMatchObject([
        { id: "lt-0123456789abcdef0", version: `${TEMPLATE_VERSIONS.default}` },
      ]);
      expect(used("own-version")).toMatchObject([{ version: "5" }]);
      expect(planned.ofGroup("own-template", "aws_launch_template")).toEqual([]);
    });

    test("roles have their policies", () => {
      expect(planned.holdersOf("AmazonSSMManagedInstanceCore")).toHaveLength(
        planned.all("aws_eks_node_group").length + 1,
      );
      expect(planned.holdersOf("AmazonS3ReadOnlyAccess")).toEqual([`${name}-node-x`, `${name}-pod-reader`]);
      expect(planned.holdersOf("AmazonEFSCSIDriverPolicy")).toEqual([`${name}-efs-csi`]);
      expect(planned.addon("kube-proxy").addon_version).toBe("v1.35.0-eksbuild.2");
      expect(planned.addon("aws-fsx-csi-driver").service_account_role_arn).toBe("arn:aws:iam::111122223333:role/fsx");
    });
  });
});
