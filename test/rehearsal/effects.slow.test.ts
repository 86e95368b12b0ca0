import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stringify } from "yaml";
import type { Effect } from "../../src/judge/effects/arguments";
import { generateFrom } from "../manifests/samples";
import type { Repo } from "../support/repo";
import { startEmulator } from "./aws/emulator";
import { createLogFolder } from "./daemon";
import { createCleanUp } from "./rehearsal";
import { lacksEmulator, SCENARIO_MS } from "./settings";
import { openRoot, rollsNodes, type PlannedChange } from "./terraform";

const ROOT = "terraform/research";
const POLICY = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
const CLUSTER = {
  region: "us-west-2",
  kubernetesVersion: "1.34",
  admins: ["arn:aws:iam::111122223333:role/platform"],
  vpc: { cidr: "10.20.0.0/16", natGateway: "per-zone" },
  nodeGroups: { batch: { instanceTypes: ["c6i.large"], maxSize: 7, labels: { team: "red" }, iamPolicies: [POLICY] } },
  apps: { karpenter: false },
};

/** The zones, the private subnets and the public ones, each up to its closing bracket. */
const FIRST_LISTS = /(azs +=[^\]]*)(\][^\]]*)(\][^\]]*)/;

/** Each kind of change is a hand edit of the first match in a file. `batch` is the first group there. */
const EDITS: [kind: string, file: string, from: string | RegExp, to: string][] = [
  ["the EKS name", "eks.tf", /\bname += "research"/, 'name = "renamed"'],
  ["the service range", "eks.tf", /^ {2}vpc_id /m, '  service_ipv4_cidr = "10.100.0.0/16"\n  vpc_id '],
  ["the cluster role's name", "eks.tf", '"research-cluster"', '"research-control"'],
  ["the Kubernetes version", "eks.tf", '"1.34"', '"1.35"'],
  ["a group's instance types", "eks.tf", '"c6i.large"', '"c6i.xlarge"'],
  ["a group's capacity type", "eks.tf", '"ON_DEMAND"', '"SPOT"'],
  ["a group's subnets", "eks.tf", /^ {6}subnet_ids .*/m, 'subnet_ids = [local.private_subnets["us-west-2a"]]'],
  ["a group's disk size", "eks.tf", /volume_size = \d+/, "volume_size = 321"],
  ["a group's max size", "eks.tf", /max_size += 7/, "max_size = 9"],
  ["a group's labels", "eks.tf", '"red"', '"blue"'],
  ["a removed group", "eks.tf", /^ {4}batch = \{$.*?^ {4}\}$/ms, ""],
  ["a removed add-on", "eks.tf", /^ {4}kube-proxy = \{$.*?^ {4}\}$/ms, ""],
  ["fewer NAT gateways", "vpc.tf", /single_nat_gateway += false/, "single_nat_gateway = true"],
  ["the log types", "eks.tf", '"audit", ', ""],
  ["a rule's port", "eks.tf", /to_port += 443/, "to_port = 444"],
  ["a rule's description", "eks.tf", '"Node to node"', '"Between nodes"'],
  ["a removed rule", "eks.tf", /^ {4}ingress_cluster_all = \{$.*?^ {4}\}$/ms, ""],
  ["an admin's role", "eks.tf", /(principal_arn = ".*)platform/, "$1other"],
  ["an admin's policy", "eks.tf", "policy/AmazonEKSClusterAdminPolicy", "policy/AmazonEKSViewPolicy"],
  ["an admin's scope", "eks.tf", 'type = "cluster"', 'type = "namespace"\n namespaces = ["ml"]'],
  ["an add-on's place in the order", "eks.tf", /before_compute += true/, "before_compute = false"],
  ["an add-on's version", "eks.tf", "kube-proxy = {", 'kube-proxy = {\n addon_version = "v1.34.0-eksbuild.2"'],
  ["an attached policy", "eks.tf", "attach_cni_policy = false", "attach_cni_policy = true"],
  ["a detached policy", "eks.tf", /^ {6}iam_role_additional_policies = \{.*?\}$/ms, ""],
  ["a further zone", "vpc.tf", FIRST_LISTS, '$1, "us-west-2d"$2, "10.20.96.0/19"$3, "10.20.230.0/23"'],
];

const isReplaced = ({ actions }: PlannedChange) => actions.includes("delete") && actions.includes("create");

function judgePlan(changes: PlannedChange[]): Effect {
  if (changes.some((one) => one.type === "aws_eks_cluster" && isReplaced(one))) return "replaces-cluster";
  if (changes.some((one) => one.type === "aws_eks_node_group" && (isReplaced(one) || rollsNodes(one))))
    return "replaces-nodes";
  return changes.some(({ actions }) => actions.includes("delete")) ? "destroys" : "updates";
}

describe.skipIf(lacksEmulator())("diff's effect is the plan's", { timeout: SCENARIO_MS }, () => {
  const cleanUp = createCleanUp();
  let repo: Repo;
  let terraform: ReturnType<typeof openRoot>;

  beforeAll(async () => {
    repo = await generateFrom(stringify({ apiVersion: "gitops-init/v1", clusters: { research: CLUSTER } }));
    repo.commit();
    const logs = createLogFolder("effects");
    const aws = await startEmulator(CLUSTER.region, logs);
    cleanUp.defer(aws.stop);
    terraform = openRoot(join(repo.dir, ROOT), aws, logs);
    await terraform.apply();
    expect(await terraform.plan("-refresh=false"), "the plan without an edit").toEqual([]);
  }, SCENARIO_MS);
  afterAll(cleanUp.run);

  /** Gives the worst effect that `diff` reports for one edit of the applied root module, and the plan's changes. */
  async function tryEdit(file: string, from: string | RegExp, to: string) {
    repo.git("checkout", "--", ROOT);
    const path = `${ROOT}/${file}`;
    const edited = repo.read(path).replace(from, to);
    expect(edited, `${path} has no ${from} to change`).not.toBe(repo.read(path));
    repo.write({ [path]: edited });
    const [worst] = (await repo.cli(["diff", "--json"])).json().terraform;
    return { effect: worst?.effect, changes: await terraform.plan("-refresh=false") };
  }

  test.for(EDITS)("%s", async ([, file, from, to]) => {
    const { effect, changes } = await tryEdit(file, from, to);
    expect(changes).not.toEqual([]);
    expect(effect, changes.map(({ address, actions }) => `${actions} ${address}`).join("\n")).toBe(judgePlan(changes));
  });

  // EKS takes new subnets only from the cluster's own VPC, so this plan cannot be applied. Only a new cluster gets there.
  test("but for the VPC's range, where the plan would move the cluster to a new VPC", async () => {
    const { effect, changes } = await tryEdit("vpc.tf", /"10\.20\./g, '"10.30.');
    expect(changes.filter(isReplaced).map(({ type }) => type)).toContain("aws_vpc");
    const cluster = changes.find(({ type }) => type === "aws_eks_cluster");
    expect(cluster).toMatchObject({ actions: ["update"], attributes: ["vpc_config"] });
    expect(effect).toBe("replaces-cluster");
  });
});
