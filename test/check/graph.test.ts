import { describe, expect, it } from "vitest";
import { chartSpec, configMap, fluxKustomization, helmRelease, kustomization, localChartSpec } from "../flux/manifests";
import { source, withApps, yaml } from "../flux/manifests";
import { lacks } from "../support/tools";
import { checkOffline, eksModule, found, lineOf, prod, release } from "./cluster";

const after = (...names: string[]) => ({ dependsOn: names.map((name) => ({ name })) });
const map = (name: string, value = "1") => yaml(configMap(name, { value }));
const two = (a: object, b: object, files = {}) =>
  prod([fluxKustomization("a", "./a", a), fluxKustomization("b", "./b", b)], {
    "a/map.yaml": map("a"),
    "b/map.yaml": map("b"),
    ...files,
  });
const indexed = (index: string, files = {}) =>
  withApps({ "apps/kustomization.yaml": index, "apps/one.yaml": map("one"), ...files });
const patching = (name: string) =>
  indexed(
    kustomization({
      resources: ["one.yaml"],
      patches: [{ target: { name }, patch: '[{"op":"add","path":"/data/x","value":"y"}]' }],
    }),
  );
const substituted = (text: string) =>
  withApps({ "apps/one.yaml": map("one", text) }, { postBuild: { substitute: { region: "eu" } } });
const unknownSource = { sourceRef: { kind: "HelmRepository", name: "nowhere" } };

describe.skipIf(lacks("kustomize"))("the graph", () => {
  it.each([
    ["error manifest-invalid", /^\w+:/, withApps({ "apps/one.yaml": "kind: ConfigMap\nmetadata: a: b\n" })],
    [
      "error build-failed",
      /./,
      indexed(kustomization({ resources: ["one.yaml", "same.yaml"] }), { "apps/same.yaml": map("one") }),
    ],
    ["error path-missing", /path: .\/apps/, withApps({})],
    ["error path-missing", /chart: .\/gone/, prod([helmRelease("a", localChartSpec("./gone"))])],
    ["error source-missing", /name: nowhere/, prod([helmRelease("a", chartSpec("a", "1.0.0", unknownSource))])],
    ["error dependency-missing", /name: c/, two(after("c"), {})],
    ["error dependency-missing", /name: c/, prod([release("a", after("c"))])],
    ["error dependency-cycle", /name: b/, two(after("b"), after("a"))],
    ["error dependency-cycle", /name: b/, prod([release("a", after("b")), release("b", after("a"))])],
    ["error duplicate-object", /name: a/, two({}, {}, { "b/map.yaml": map("a", "2") })],
    ["warning duplicate-object", /name: a/, two({}, {}, { "b/map.yaml": map("a") })],
    ["error duplicate-release", /releaseName: a/, prod([release("a"), release("b", { releaseName: "a" })])],
    ["warning manifest-unused", /apiVersion/, indexed("resources: [one.yaml]", { "apps/two.yaml": map("two") })],
    ["warning patch-unused", /name: ome/, patching("ome")],
    ["error variable-unset", /\$\{zone\}/, substituted("${zone}")],
    ["warning kubernetes-support", /"1.33"/, prod([], { "main.tf": eksModule({}).replace("1.35", "1.33") })],
  ])("gives %s at %s", async (expected, line, files) => {
    const result = await checkOffline(files);
    expect(found(result)).toEqual([expected]);
    expect(lineOf(files, result.findings[0])).toMatch(line);
    expect(result.findings[0].fix).not.toBe("");
  });

  it.each([
    ["dependencies in order", two(after("b"), {})],
    ["releases in order, each with its own name", prod([release("a", after("b")), release("b")])],
    ["one release name in two namespaces", prod([release("a"), helmRelease("a", chartSpec("a", "1.0.0"))])],
    ["a shared object that nothing prunes", two({ prune: false }, { prune: false }, { "b/map.yaml": map("a") })],
    [
      "an entry that is commented out",
      indexed("resources:\n- one.yaml\n# - two.yaml\n", { "apps/two.yaml": map("two") }),
    ],
    ["a patch that finds its target", patching("one")],
    ["variables that are set, defaulted or escaped", substituted("${region} ${zone:=a} $${HOME}")],
    ["a supported Kubernetes", prod([], { "main.tf": eksModule({}) })],
  ])("raises nothing for %s", async (_, files) => {
    expect(found(await checkOffline(files))).toEqual([]);
  });

  it("only warns of a dependency that another repository may define", async () => {
    const outside = [
      source("GitRepository", "team", { url: "https://example.com/team" }),
      fluxKustomization("team", "./deploy", { sourceRef: { kind: "GitRepository", name: "team" } }),
    ];
    const result = await checkOffline(prod([...outside, release("a", after("theirs"))]));
    expect(found(result)).toEqual(["warning dependency-missing"]);
    expect(result.skipped.map(({ name }) => name)).toContain("Kustomization/flux-system/team");
    expect(result.skipped).toContainEqual(expect.objectContaining({ code: "git-unread" }));
  });

  it("reports a failed build once, and not what depends on its objects", async () => {
    const result = await checkOffline({ ...prod([release("a", after("b"))]), ...withApps({}) });
    expect(found(result)).toEqual(["error path-missing"]);
  });
});
