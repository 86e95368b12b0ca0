import { beforeAll, describe, expect, it } from "vitest";
import { isUndecided } from "../../src/commands/bump";
import { reply } from "../support/http-server";
import { tempRepo, type Files } from "../support/repo";
import {
  config,
  daysAgo,
  holds,
  moduleCall,
  nodeClass,
  offers,
  release,
  releases,
  source,
  usePublisher,
} from "./fixtures";

const publisher = usePublisher();
const { publish } = publisher;
const plan = (files: Files, options = {}) => publisher.plan(tempRepo(files), options);
const rules = (...list: object[]) => config({ updates: { rules: list } });
const EKS = "terraform-aws-modules/eks/aws";

beforeAll(() => {
  publish("app", ["1.0.0", "1.0.1", "1.9.0", "1.10.0", "1.11.0-rc.1", "2.0.0", "3.1.0", "nightly"]);
  publish("tool", ["0.15.4", "0.17.1"]);
  publisher.server().publishModule(EKS, ["20.37.0", "21.0.0", "21.19.0", "22.0.0"]);
  publisher
    .server()
    .override(
      /amazon-eks-ami\/tags/,
      reply(200, [{ name: "v20260724" }, { name: "v20260101" }, { name: "x" }], { "content-type": "application/json" }),
    );
});

describe("offers", () => {
  it("offers the newest within the major, and the newest major apart", async () => {
    const { updates, current } = await plan(releases({ app: "1.0.0", tool: "0.15.4" }));
    expect(updates.map(({ kind, branch, title }) => [kind, branch, title])).toEqual([
      ["minor", "gitops-init/app-1.x", "feat(helm): update chart app to 1.10.0"],
      ["major", "gitops-init/app-3.x", "feat(helm)!: update chart app to 3.1.0"],
      ["minor", "gitops-init/tool-0.x", "feat(helm): update chart tool to 0.17.1"],
    ]);
    expect(current).toEqual([]);
  });

  it("lists a pin with nothing newer as current", async () => {
    const { updates, current } = await plan(releases({ tool: "0.17.1" }));
    expect([updates, current]).toEqual([
      [],
      [{ type: "chart", name: "tool", cluster: null, file: "apps/tool.yaml", line: 10, version: "0.17.1" }],
    ]);
  });

  it("gives each cluster its own branch, and names it when there are several", async () => {
    const files = {
      ...releases({ tool: "0.15.4" }, "kubernetes/a"),
      "kubernetes/a/second.yaml": release("tool", "0.15.4", "second"),
    };
    const one = await plan({ ...files, ...config({ clusters: { a: {} } }) });
    expect(one.updates).toMatchObject([
      { branch: "gitops-init/a/tool-0.x", title: "feat(helm): update chart tool to 0.17.1" },
    ]);
    expect(one.updates[0].changes).toMatchObject([{ users: ["second", "tool"] }]);
    const two = await plan({
      ...files,
      ...releases({ tool: "0.15.4" }, "kubernetes/b"),
      ...config({ clusters: { a: {}, b: {} } }),
    });
    expect(two.updates.map(({ title }) => title.slice(-11))).toEqual(["0.17.1 in a", "0.17.1 in b"]);
  });

  it("takes 1.9 for a range, unless the repository lists exactly that", async () => {
    publish("short", ["1.9", "1.10"]);
    const result = await plan(releases({ app: '"1.9"', short: '"1.9"' }));
    expect(offers(result)).toEqual([expect.stringMatching(/^app 1\.9 \d+\.\d+$/), "short 1.9 1.10"]);
    expect(result.updates.map(({ kind }) => kind)).toEqual(["major", "minor"]);
  });

  it("holds a chart that the cluster's Kubernetes cannot run", async () => {
    publish("picky", ["1.0.0", "1.1.0"]);
    publish("picky", ["1.2.0", "1.3.0"], { metadata: { kubeVersion: ">=1.35.0-0" } });
    const files = {
      ...releases({ picky: "1.0.0" }, "kubernetes/a"),
      ...config({ clusters: { a: { kubernetesVersion: "1.34" } } }),
    };
    const result = await plan(files);
    expect(offers(result)).toEqual(["picky 1.0.0 1.1.0"]);
    expect(holds(result)).toEqual(["picky 1.3.0: it needs Kubernetes >=1.35.0-0, and the cluster runs 1.34"]);
    const foreign = { ...releases({ picky: "1.0.0" }), ...config({ defaults: { kubernetesVersion: "1.34" } }) };
    expect(offers(await plan(foreign))).toEqual(offers(result));
    const terraform = { "terraform/a/eks.tf": moduleCall("eks", EKS, "22.0.0", '  kubernetes_version = "1.35"\n') };
    expect(offers(await plan({ ...files, ...terraform }))).toEqual(["picky 1.0.0 1.3.0"]);
  });

  it("warns of a deprecated chart, even one that is current", async () => {
    publish("retired", ["1.0.0"], { metadata: { deprecated: true } });
    expect((await plan(releases({ retired: "1.0.0" }))).warnings).toMatchObject([
      { line: 10, message: "chart retired is deprecated" },
    ]);
  });

  it("moves the eks module and its submodule to one version", async () => {
    const main = moduleCall("eks", EKS, "20.37.0") + moduleCall("karpenter", `${EKS}//modules/karpenter`, "21.0.0");
    const result = await plan({ "main.tf": main, ...rules({ match: "eks", allowedVersions: "<22" }) });
    expect(offers(result)).toEqual([`${EKS} 20.37.0 21.19.0`, `${EKS} 21.0.0 21.19.0`]);
    expect(result.updates).toMatchObject([
      {
        branch: "gitops-init/terraform-aws-modules-eks-aws-21.x",
        title: `feat(terraform)!: update module ${EKS} to 21.19.0`,
      },
    ]);
  });

  it("says that an AMI replaces nodes, and never lets it merge itself", async () => {
    const { updates } = await plan({
      "a.yaml": nodeClass("al2023@v20260101"),
      ...rules({ match: "*", automerge: "major" }),
    });
    expect(updates).toMatchObject([{ kind: "ami", automerge: false, pins: [{ from: "v20260101", to: "v20260724" }] }]);
    expect(updates[0].notes[0].text).toContain("replaces nodes");
  });

  it("lists the releases in between for a pull request", async () => {
    const { updates } = await plan(releases({ app: "1.0.0" }), { forPullRequests: true });
    expect(updates[0].changes[0].releases.map(({ version }) => version)).toEqual(["1.0.1", "1.9.0", "1.10.0"]);
  });
});

describe("rules", () => {
  const pinned = releases({ app: "1.0.0" });

  it("applies allowedVersions and ignore, with later rules winning", async () => {
    const result = await plan({
      ...pinned,
      ...rules(
        { match: "*", allowedVersions: "<1", ignore: ["1.10.0", "1.9.x"] },
        { match: "app", allowedVersions: "<2" },
      ),
    });
    expect(result.updates).toMatchObject([{ title: "fix(helm): update chart app to 1.0.1" }]);
    expect(holds(result)).toEqual([
      "app 1.10.0: a rule ignores this version",
      'app 3.1.0: it is outside allowedVersions "<2"',
    ]);
  });

  it("does not even look up an ignored pin", async () => {
    const before = publisher.server().requests.length;
    expect((await plan({ ...pinned, ...rules({ match: "app", ignore: true }) })).skipped).toHaveLength(1);
    expect(publisher.server().requests).toHaveLength(before);
  });

  it("puts a group in one pull request, and its majors in another", async () => {
    const { updates } = await plan({
      ...releases({ app: "1.0.0", tool: "0.15.4" }),
      ...rules({ match: "*", group: "all" }),
    });
    expect(updates.map(({ branch, title, pins }) => [branch, title, pins.length])).toEqual([
      ["gitops-init/all", "feat(helm): update group all", 2],
      ["gitops-init/all-major", "feat(helm)!: update group all", 1],
    ]);
  });

  it.each([
    [undefined, [false, false]],
    ["patch", [false, false]],
    [true, [true, false]],
    ["major", [true, true]],
  ])("with automerge %s, lets a minor and a major merge: %j", async (automerge, expected) => {
    const { updates } = await plan({ ...pinned, ...rules({ match: "app", automerge }) });
    expect(updates.map((update) => update.automerge)).toEqual(expected);
  });

  it("refuses a range that it cannot read, and warns of a rule that matches nothing", async () => {
    await expect(plan({ ...pinned, ...rules({ match: "app", allowedVersions: "below 2" }) })).rejects.toThrow(
      "not a version range",
    );
    const { warnings } = await plan({ ...pinned, ...rules({ match: "apq", ignore: true }) });
    expect(warnings).toMatchObject([{ file: "gitops.yaml", fix: 'Did you mean "app"?' }]);
  });

  it("takes a release's name for --only, and keeps a pull request whole", async () => {
    const files = {
      ...releases({ app: "1.0.0", tool: "0.15.4" }),
      "apps/second.yaml": release("tool", "0.15.4", "second"),
    };
    expect(offers(await plan(files, { only: ["second"] }))).toHaveLength(1);
    const whole = await plan(files, { only: ["second"], forPullRequests: true });
    expect(offers(whole)).toHaveLength(2);
    expect(isUndecided(whole, "gitops-init/app-1.x")).toBe(true);
  });
});

describe("minimumReleaseAge", () => {
  const aged = (chart: string, ages: (number | undefined)[]) => {
    ages.forEach((age, n) => publish(chart, [`1.${n}.0`], { created: age === undefined ? age : daysAgo(age) }));
    const updates = { minimumReleaseAge: "3d", rules: [{ match: "*", automerge: true }] };
    return plan({ ...releases({ [chart]: "1.0.0" }), ...config({ updates }) });
  };

  it("offers the newest version that is old enough", async () => {
    const result = await aged("dated", [90, 4, 2.5]);
    expect(result.updates).toMatchObject([{ automerge: true, pins: [{ to: "1.1.0" }] }]);
    expect(holds(result)).toEqual(["dated 1.2.0: it is 2 days old, and minimumReleaseAge is 3d"]);
  });

  it.each([
    ["absent", [undefined, undefined]],
    ["rewritten", [0.1, 0.1]],
    ["ahead", [90, -400]],
  ])("offers a version whose date is %s, says so, and leaves the merge to a person", async (chart, ages) => {
    const { updates } = await aged(chart, ages);
    expect(updates).toMatchObject([{ automerge: false, notes: [{ text: expect.stringContaining("is unknown") }] }]);
  });
});

describe("failures", () => {
  const files = {
    ...releases({ app: "1.0.0", tool: "0.15.4" }),
    "apps/other.yaml": `${source("other", "https://other.example.com")}---\n${release("app", "1.0.0", "second", "other")}`,
  };

  it("goes on past a failing repository, but gives no pull request a part of its pins", async () => {
    const mend = publisher.server().override(/other\.example\.com/, reply(403));
    const [listed, whole] = [await plan(files), await plan(files, { forPullRequests: true })];
    mend();
    expect(offers(listed)).toHaveLength(3);
    expect(whole.errors).toMatchObject([{ file: "apps/other.yaml", message: expect.stringContaining("403") }]);
    expect(offers(whole)).toEqual(["tool 0.15.4 0.17.1"]);
    expect(whole.held.map(({ file }) => file)).toContain("apps/app.yaml");
    expect(["app-1.x", "tool-0.x"].map((name) => isUndecided(whole, `gitops-init/${name}`))).toEqual([true, false]);
  });
});
