import { beforeAll, describe, expect, it } from "vitest";
import { tempRepo, type Files } from "../support/repo";
import { config, holds, moduleCall, offers, releases, usePublisher } from "./fixtures";

const publisher = usePublisher();
const SUBMODULE = "terraform-aws-modules/eks/aws//modules/karpenter";

beforeAll(() => {
  const both = ["0.37.0", "0.37.8", "1.0.5", "1.0.14", "1.2.8", "1.8.3", "1.8.4", "1.12.2", "1.13.0", "1.13.1"];
  publisher.publish("karpenter", [...both, "1.14.0"]);
  publisher.publish("karpenter-crd", both);
});

const pair = (controller: string, crd = controller, folder = "apps") =>
  releases({ karpenter: controller, "karpenter-crd": crd }, folder);
const plan = (files: Files) => publisher.plan(tempRepo(files), { only: ["karpenter"] });
const targets = async (files: Files) =>
  (await plan(files)).updates.map(({ pins }) => pins.map(({ to }) => to).join(" "));

describe("Karpenter", () => {
  it("moves both charts in one update, to a version that both have", async () => {
    const result = await plan(pair("1.2.8"));
    expect(result.updates).toMatchObject([
      { branch: "gitops-init/karpenter-1.x", title: "feat(helm): update chart karpenter to 1.13.1" },
    ]);
    expect(offers(result)).toEqual(["karpenter-crd 1.2.8 1.13.1", "karpenter 1.2.8 1.13.1"]);
    expect(holds(result)).toContain("karpenter 1.14.0: karpenter-crd has no such version, and must move with it");
  });

  it("pairs them across folders that nothing joins", async () => {
    expect(
      await targets({ ...releases({ karpenter: "1.2.8" }, "a"), ...releases({ "karpenter-crd": "1.2.8" }, "b") }),
    ).toEqual(["1.13.1 1.13.1"]);
  });

  it("lets one that lags catch up, and never moves the other back", async () => {
    expect(offers(await plan(pair("1.13.1", "1.12.2")))).toEqual(["karpenter-crd 1.12.2 1.13.1"]);
    const rules = [{ match: "karpenter", allowedVersions: "<1.13" }];
    expect(await targets({ ...pair("1.2.8", "1.13.1"), ...config({ updates: { rules } }) })).toEqual([]);
  });

  it("holds one whose partner's file does not parse", async () => {
    const files: Files = pair("1.2.8");
    files["apps/karpenter-crd.yaml"] += "  values: [\n";
    expect(await targets(files)).toEqual([]);
  });

  it("holds one whose partner cannot be moved", async () => {
    const result = await plan(pair("1.2.8", '">=1.2.0"'));
    expect(result.updates).toEqual([]);
    expect(holds(result)[0]).toContain("karpenter-crd at apps/karpenter-crd.yaml:10 cannot move with it");
  });

  it("widens a partner's range in the same update, which is then a major", async () => {
    const result = await plan(pair("1.2.8", "1.2.x"));
    expect(result.updates).toMatchObject([{ kind: "major", branch: "gitops-init/karpenter-range" }]);
    expect(offers(result)).toEqual(["karpenter-crd 1.2.x 1.13.x", "karpenter 1.2.8 1.13.1"]);
  });

  it.each([
    ["0.37.0", ["0.37.8 0.37.8", "1.0.14 1.0.14"]],
    ["1.0.5", ["1.0.14 1.0.14"]],
    ["1.0.14", ["1.13.1 1.13.1"]],
  ])("goes from %s no further than the mandatory stop", async (from, expected) => {
    expect(await targets(pair(from))).toEqual(expected);
  });

  it("stops each of a repository's installations by its own version", async () => {
    const result = await plan({ ...pair("1.0.5", "1.0.5", "old"), ...pair("1.2.8", "1.2.8", "new") });
    expect(result.updates[0].pins.map(({ to }) => to)).toEqual(["1.13.1", "1.13.1", "1.0.14", "1.0.14"]);
  });

  it("passes over a known bad release, under a rule that names either chart", async () => {
    const result = await plan({
      ...pair("1.2.8"),
      ...config({ updates: { rules: [{ match: "karpenter-crd", allowedVersions: "<1.9" }] } }),
    });
    expect(offers(result)).toEqual(["karpenter-crd 1.2.8 1.8.3", "karpenter 1.2.8 1.8.3"]);
    expect(holds(result).join("\n")).toContain("karpenter 1.8.4: it is a known bad release");
  });

  it("holds a release that does not support the cluster's Kubernetes", async () => {
    const result = await plan({
      ...pair("1.0.5", "1.0.5", "kubernetes/a"),
      ...config({ clusters: { a: { kubernetesVersion: "1.33" } } }),
    });
    expect(result.updates).toEqual([]);
    expect(holds(result)).toContain("karpenter 1.0.14: it supports Kubernetes 1.25 to 1.31, and the cluster runs 1.33");
  });

  it("says to apply Terraform first while the module is too old, and then does not merge itself", async () => {
    const rules = config({ updates: { rules: [{ match: "karpenter", automerge: true }] } });
    const update = async (module: string) =>
      (await plan({ ...pair("1.12.2"), ...rules, "main.tf": moduleCall("k", SUBMODULE, module) })).updates[0];
    const old = await update("21.18.0");
    expect(old).toMatchObject({ automerge: false, notes: [{ level: "step" }] });
    expect(old.notes[0].text).toMatch(/^Apply Terraform first.*21\.19\.0.*ec2:DescribeInstanceStatus/);
    expect(await update("21.19.0")).toMatchObject({ automerge: true, notes: [] });
  });

  it.each([
    ["~> 21.18.0", false, "1.12.2"],
    ["~> 21.18.0", true, "1.13.1"],
    ["~> 21.18", false, "1.13.1"],
  ])("beside a module on %s, with --major %s, leaves the chart on %s", async (range, major, expected) => {
    const module = "terraform-aws-modules/eks/aws";
    publisher.server().publishModule(module, ["21.18.0", "21.19.0"]);
    const calls = moduleCall("eks", module, range, '  name = "apps"\n') + moduleCall("k", SUBMODULE, range);
    const repo = tempRepo({ ...pair("1.12.2"), "main.tf": calls });
    await publisher.bump(repo, { write: true, major });
    expect(repo.read("apps/karpenter.yaml")).toContain(`version: ${expected}`);
  });

  it.each([
    ["both charts pass 1.2", pair("1.0.14"), true],
    ["both stop before it", pair("1.0.5"), false],
    ["both are past it", pair("1.2.8"), false],
    ["there is no CRD chart", releases({ karpenter: "1.0.14" }), false],
  ])("asks for the annotation that keeps the CRDs only when it becomes possible: %s", async (_, files, asks) => {
    const { notes } = (await plan(files)).updates[0];
    expect(notes.some(({ level, text }) => level === "step" && text.includes("resource-policy: keep"))).toBe(asks);
  });

  it("gives the steps of every minor that it crosses", async () => {
    const text = (await plan(pair("1.8.3"))).updates[0].notes.map((note) => note.text).join("\n");
    expect(text).toContain("Update the controller's IAM policy first");
    expect(text).toContain("Karpenter 1.12: Existing nodes are marked as drifted");
    expect(text).not.toContain("Karpenter 1.7:");
  });
});
