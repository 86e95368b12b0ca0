import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { build } from "../../src/commands/build";
import { reviewChange } from "../../src/judge/review";
import { checkOffline, eksModule, found, lineOf, workload } from "../check/cluster";
import { tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { chartSpec, clusterIn, configMap, fluxKustomization, helmRelease, helmRepository } from "./manifests";
import { localChartSpec, secret, treeOf, withApps, yaml } from "./manifests";

const from = (name: string, more: object = {}) => ({
  postBuild: { substituteFrom: [{ kind: "ConfigMap", name, ...more }] },
});
const OUTSIDE = from("made-by-terraform");
const mapWith = (data: object): Files => ({ "apps/map.yaml": yaml(configMap("map", data)) });
const dataOf = async (...args: Parameters<typeof clusterIn>) =>
  (await clusterIn(...args)).objects.find(({ name }) => name === "map")?.value.data;

describe.skipIf(lacks("kustomize"))("a path that holds a variable", () => {
  const files = (size: string) =>
    withApps(
      {
        "apps/web.yaml": yaml(fluxKustomization("web", "${TOP}/../teams/web")),
        "teams/web/map.yaml": yaml(configMap("map", { size })),
      },
      OUTSIDE,
    );
  const change = (variables = {}) =>
    reviewChange(runOver(treeOf(files("small")), { variables }), runOver(treeOf(files("large")), { variables }));

  it("is named as not read by check, diff and build", async () => {
    const named = expect.objectContaining({ code: "variable-path", reason: expect.stringContaining("--var TOP=") });
    const checked = await checkOffline(files("small"), { offline: false });
    expect(checked.findings).toEqual([]);
    for (const result of [checked, await change(), await build(runOver(treeOf(files("small"))))])
      expect(result).toMatchObject({ complete: false, skipped: expect.arrayContaining([named]) });
  });

  it("is followed with a stand-in", async () => {
    const { clusters } = await change({ TOP: "apps" });
    expect(clusters[0]?.objects).toMatchObject([{ id: "ConfigMap/apps/map", after: { data: { size: "large" } } }]);
  });

  it("is an error where nothing substitutes it", async () => {
    const result = await checkOffline(withApps({ "apps/web.yaml": yaml(fluxKustomization("web", "${TOP}")) }));
    expect(found(result)).toEqual(["error path-missing"]);
  });
});

describe.skipIf(lacks("kustomize"))("a variable that only the cluster knows", () => {
  it("causes no error, wherever it is used or handed on", async () => {
    const patches = [{ target: { kind: "ConfigMap" }, patch: '[{"op": "add", "path": "/data/b", "value": "${B}"}]' }];
    const files = withApps(
      {
        "apps/all.yaml": yaml(
          helmRepository("https://charts.invalid", "${SOURCE}"),
          helmRelease("named", chartSpec("a", "1.0.0", { sourceRef: { kind: "HelmRepository", name: "${OTHER}" } })),
          helmRelease("plain", chartSpec("a", "1.0.0")),
          helmRelease("local", localChartSpec("./charts/${CHART}")),
          helmRelease("ref", { chartRef: { kind: "OCIRepository", name: "${OTHER}" } }),
          helmRelease("valued", { ...chartSpec("a"), valuesFrom: [{ kind: "ConfigMap", name: "values" }] }),
          configMap("values", { "values.yaml": "${VALUES}" }),
          workload("Deployment", "web", { nodeSelector: { pool: "${POOL}" } }),
          fluxKustomization("sourced", "./inner", { sourceRef: { kind: "GitRepository", name: "${OTHER}" } }),
          fluxKustomization("inner", "./inner", { patches, postBuild: { substitute: { A: "${TOP}" } } }),
        ),
        "inner/all.yaml": yaml(configMap("inner", { a: "${A:0:3}" }), fluxKustomization("deep", "${A}/deep")),
        "infra/main.tf": eksModule({ system: { instance_types: ["m6i.large"] } }),
      },
      OUTSIDE,
    );
    expect(found(await checkOffline(files)).filter((one) => one.startsWith("error"))).toEqual([]);
  });

  it("takes a stand-in from --var or the config, which wins over nothing that the repository says", async () => {
    const ciphertext = secret("vars", { KEY: "ENC[AES256_GCM,data:x]", OPEN: "real" }, "flux-system");
    const files = withApps(
      {
        ...mapWith({ shown: "${KEY} ${OPEN} ${OTHER:=unset}" }),
        "clusters/prod/vars.yaml": yaml(ciphertext),
        "gitops.yaml": yaml({ apiVersion: "gitops-init/v1", variables: { KEY: "config", OPEN: "config" } }),
      },
      { postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] } },
    );
    expect(await dataOf(files)).toEqual({ shown: "config real unset" });
    expect(await dataOf(files, { variables: { KEY: "flag", OTHER: "flag" } })).toEqual({ shown: "flag real unset" });
  });

  it("is listed as not checked when its source is optional and absent", async () => {
    const result = await checkOffline(withApps(mapWith({ a: "${A} ${B} ${C:=c}" }), from("extra", { optional: true })));
    expect(result.findings).toEqual([]);
    expect(result.skipped).toContainEqual({
      name: "Kustomization/flux-system/apps",
      code: "unknown-variable",
      reason: expect.stringMatching(/extra is optional .* may be unset: A, B$/),
    });
  });
});

describe.skipIf(lacks("kustomize"))("substitution", () => {
  it("fails on a name that is not valid, even an unused one", async () => {
    const vars = { "clusters/prod/vars.yaml": yaml(configMap("vars", { "cluster-name": "a" }, "flux-system")) };
    const files = withApps({ ...mapWith({}), ...vars }, from("vars"));
    const result = await checkOffline(files);
    expect([found(result), lineOf(files, result.findings[0]!)]).toEqual([
      ["error manifest-invalid"],
      "cluster-name: a",
    ]);
  });

  it.skipIf(lacks("flux"))("fails on that name in flux build too", async () => {
    const files = withApps(mapWith({}), { postBuild: { substitute: { "cluster-name": "a" } } });
    const args = "build kustomization apps --path apps --kustomization-file clusters/prod/apps.yaml --dry-run";
    await expect(must("flux", args.split(" "), { cwd: tempRepo(files).dir })).rejects.toThrow("var name is invalid");
    expect(found(await checkOffline(files))).toEqual(["error manifest-invalid"]);
  });

  it.skipIf(lacks("flux"))(
    "gives a value the type that flux build gives it, and refuses it where text is due",
    async () => {
      const substitute = { F: "off", ID: "123456789012", MODE: "0644", QUOTED: '"012"', quote: '"' };
      const data = { flag: "${F}", id: "${ID}", mode: "${MODE}", text: "${QUOTED}", kept: "${quote}${ID}${quote}" };
      const files = withApps(mapWith(data), { interval: "1h", prune: true, postBuild: { substitute } });
      const args = "build kustomization apps --path apps --kustomization-file clusters/prod/apps.yaml --dry-run";
      const built = parse(
        await must("flux", args.split(" "), { cwd: tempRepo(files).dir }).then((text) => text.replace(/---\n$/, "")),
      );
      expect(await dataOf(files)).toEqual(built.data);
      const { findings } = await checkOffline(files);
      expect(findings.map(({ message }) => /data\.(\w+) .* a (\w+),/.exec(message)?.slice(1).join(" "))).toEqual([
        "flag boolean",
        "id number",
        "mode number",
      ]);
    },
  );

  it.each([
    ["v2.8.3", "", "unset-variable", "replaces it with nothing"],
    ["v2.9.0", "", "refused-variable", "fails the Kustomization"],
    ["v2.9.0", "--feature-gates=StrictPostBuildSubstitutions=false", "unset-variable", "replaces it with nothing"],
  ])("of an unset variable with Flux %s %s is %s", async (version, flag, code, outcome) => {
    const components = `# Flux Version: ${version}\n${yaml(configMap("flags", { flag }))}`;
    const files = withApps(
      { ...mapWith({ a: "x${A}" }), "clusters/prod/flux-system/gotk-components.yaml": components },
      { postBuild: { substitute: { B: "b" } } },
    );
    const { skipped } = await build(runOver(treeOf(files), { variables: { A: "no excuse" } }));
    const reason = expect.stringContaining(`A is not set, so Flux ${outcome}.`);
    expect(skipped).toMatchObject([{ code, reason, failed: code === "refused-variable" }]);
  });
});
