// What we say that the API server refuses, it does refuse, and it takes what we let pass.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { reviewChange } from "../../src/judge/review";
import { checkOffline, workload } from "../check/cluster";
import { clusterIn, configMap, treeOf, withApps, yaml } from "../flux/manifests";
import { KUBE_TOOLS, startKube, type TestKube } from "../support/kube";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

describe.skipIf(lacks("kustomize", ...KUBE_TOOLS))("a real API server", () => {
  let kube: TestKube;
  beforeAll(async () => void (kube = await startKube()));
  afterAll(() => kube?.stop());

  const takes = (object: object) =>
    kube.apply([object], "--dry-run=server").then(
      () => true,
      () => false,
    );

  it.each([
    ["off", false],
    ["123456789012", false],
    ["'123456789012'", true],
    ["us-west-2", true],
  ])("agrees on a variable that is %s in a ConfigMap", async (VALUE, isTaken) => {
    const files = withApps(
      { "apps/map.yaml": yaml(configMap("map", { value: "${VALUE}" }, "default")) },
      { postBuild: { substitute: { VALUE } } },
    );
    const built = (await clusterIn(files)).objects.at(-1)!.value;
    expect([await takes(built), (await checkOffline(files)).findings.length === 0]).toEqual([isTaken, isTaken]);
  });

  function agent(app: string, tier = "a") {
    const object = workload("DaemonSet", "agent", {}, { selector: { matchLabels: { app } } });
    Object.assign(object.spec.template.metadata.labels, { app, tier });
    return object;
  }

  const crd = (...versions: string[]) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "pools.example.com" },
    spec: {
      group: "example.com",
      scope: "Cluster",
      names: { kind: "Pool", plural: "pools" },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema: { type: "object" } },
      })),
    },
  });

  it.each([
    ["a new selector", agent("agent"), agent("x"), ["immutable-field"]],
    ["a new label on the pods", agent("agent"), agent("agent", "b"), []],
    ["a stored version that is dropped", crd("v1beta1"), crd("v1"), ["crd-version-dropped"]],
    ["a stored version that is kept", crd("v1beta1"), crd("v1", "v1beta1"), []],
  ])("agrees on %s", async (_name, before, after, rules) => {
    const runWith = (object: object) => runOver(treeOf(withApps({ "apps/object.yaml": yaml(object) })));
    const { risks } = await reviewChange(runWith(before), runWith(after));
    await kube.apply([before]);
    const errors = risks.flatMap(({ severity, rule }) => (severity === "error" ? rule : []));
    expect([await takes(after), errors]).toEqual([rules.length === 0, rules]);
  });
});
