import { describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { readCatalog } from "../../src/model/apps/catalog";
import { chart, configOf } from "../generate/generated-repo";
import { buildCluster, idOf } from "../manifests/samples";
import { faultsIn, rendered, resolve } from "../support/config";
import { tempRepo } from "../support/repo";
import { lacks } from "../support/tools";
import { WIDGETS } from "./test-app";

vi.mock("../../src/base/assets", async (original) => (await import("./test-app")).addTestApp(await original()));

const RELEASE = "kubernetes/c/apps/widgets/widgets/app/helmrelease.yaml";
const IAM = "terraform/c/iam.tf";

const configWith = (apps = {}, cluster = {}) => configOf({ ...cluster, apps: { widgets: {}, ...apps } });
const listMessages = (config: string) => faultsIn(config).map(({ message }) => message);

describe("a new catalogue app with a config/ folder", () => {
  test.skipIf(lacks("kustomize"))("builds, and another app can wait for its objects", async () => {
    const repo = tempRepo(rendered(configWith({ shop: chart("shop", { dependsOn: ["widgets-config"] }) })));
    const objects = new Map((await buildCluster(repo, "c")).map((object) => [idOf(object), object]));
    expect(objects.get("Kustomization/flux-system/shop").spec.dependsOn).toEqual([{ name: "widgets-config" }]);
    expect(objects.get("Kustomization/flux-system/widgets-config").spec.dependsOn).toEqual([{ name: "widgets" }]);
    expect([...objects.keys()]).toEqual(expect.arrayContaining(["Widget/widgets/c", "Namespace/widgets"]));
    expect(objects.get("HelmRelease/widgets/widgets").spec.values).toEqual({
      cluster: "c",
      gpus: false,
      controller: {
        account: "widget-controller",
        tolerations: [{ key: "CriticalAddonsOnly", operator: "Equal", value: "true", effect: "NoSchedule" }],
      },
    });
  });

  test("keeps a user's app from the name of its Kustomization, but only while it is on", () => {
    const own = { "widgets-config": chart("mine") };
    expect(listMessages(configWith(own))).toEqual(["a Flux Kustomization is already named widgets-config"]);
    expect(listMessages(configOf({ apps: own }))).toEqual([]);
  });

  test("is the only kind of app with such a Kustomization", () => {
    const shop = chart("shop", { dependsOn: ["aws-efa-k8s-device-plugin-config"] });
    expect(listMessages(configWith({ shop }))).toEqual([expect.stringContaining("does not have")]);
  });

  test("cannot wait in a circle through its own objects", () => {
    const apps = { widgets: { dependsOn: ["shop"] }, shop: chart("shop", { dependsOn: ["widgets-config"] }) };
    expect(listMessages(configWith(apps))).toContain(
      "apps wait in a circle: shop -> widgets-config -> widgets -> shop",
    );
  });
});

describe("what an app declares", () => {
  test("its tolerations follow the nodes that it must reach", () => {
    const files = rendered(configWith({}, { nodePools: { gpu: { instanceTypes: ["g5.xlarge"] } } }));
    expect(parse(files[RELEASE]).spec.values.agent.tolerations).toMatchObject([{ key: "nvidia.com/gpu" }]);
  });

  test("it waits for an optional app, and its values know of it, only when the cluster has that app", () => {
    const findWidgets = (apps: object) => resolve(configWith(apps)).cluster.apps.find(({ name }) => name === "widgets");
    expect(findWidgets({})).toMatchObject({ dependsOn: [], values: { gpus: false } });
    expect(findWidgets({ "nvidia-device-plugin": {} })).toMatchObject({
      dependsOn: ["nvidia-device-plugin"],
      values: { gpus: true },
    });
  });

  test("its role has its permissions, in the cluster's partition", () => {
    const iam = rendered(configWith({}, { region: "us-gov-west-1" }))[IAM];
    expect(iam).toMatch(/resource "aws_iam_role" "app_widgets" \{\n +name += "c-widgets"/);
    expect(iam).toContain('toset(["arn:aws-us-gov:iam::aws:policy/AmazonS3ReadOnlyAccess"])');
    expect(iam).toContain('["arn:aws-us-gov:sqs:us-gov-west-1:*:c-*"]');
    expect(iam).toContain('"$${aws:PrincipalTag/team}"');
  });

  test("its association follows the user's namespace and service account", () => {
    const widgets = { namespace: "ml", values: { controller: { account: "mine" } } };
    expect(rendered(configWith({ widgets }))[IAM]).toMatch(
      /association" "app_widgets" \{\n.*\n +namespace += "ml"\n +service_account = "mine"\n +role_arn += aws_iam_role.app_widgets.arn/,
    );
  });

  test("it has no role while it is off", () => {
    expect(rendered(configOf({}))[IAM]).not.toContain("widgets");
  });

  const association = { namespace: "widgets", serviceAccount: "widget-controller", iamPolicies: [] };
  test.each([
    [{ addons: { "eks-pod-identity-agent": false } }, "karpenter, widgets would get AWS credentials"],
    [{ podIdentityAssociations: { mine: association } }, "widgets/widget-controller already has an association"],
  ])("its role is checked with the others: %j", (cluster, message) => {
    expect(listMessages(configWith({}, cluster))).toEqual([expect.stringContaining(message)]);
  });

  test("without Terraform, the user is told to make the role", () => {
    expect(resolve(configWith({}, { terraform: false })).warnings).toMatchObject([
      { fix: "Give one to the service account widgets/widget-controller." },
    ]);
  });
});

test.each([
  [{ dependOn: [] }, "dependOn"],
  [{ version: undefined }, "either version or follows"],
  [{ chart: undefined }, "either git, or repository and chart"],
  [{ serviceAccount: undefined }, "iam needs serviceAccount"],
  [{ values: { cluster: "${fact:clusterNane}" } }, '"clusterNane" is none of the facts'],
  [{ values: {} }, "values must set controller.account"],
  [{ iam: { statements: [{ actions: ["s3:*"], resources: ["${fact:labels.efa}"] }] } }, '"labels.efa" is none'],
  [{ after: [] }, '"has.nvidia-device-plugin" is none'],
  [{ dependsOn: ["gadgets"] }, "no app gadgets"],
])("a chart.json with %j is refused", (change, message) => {
  const read = () => readCatalog({ "apps/widgets/chart.json": JSON.stringify({ ...WIDGETS, ...change }) });
  expect(read).toThrow("blueprints/apps/widgets/chart.json");
  expect(read).toThrow(message);
});
