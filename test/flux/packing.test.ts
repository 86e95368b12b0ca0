// Which files reach Flux, and how it reads the top kustomization.yaml.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { commitTree, workTree } from "../../src/base/tree";
import { check } from "../../src/commands/check";
import { reviewChange } from "../../src/judge/review";
import { repositoryArtifact } from "../../src/repository/flux/artifact";
import { checkOffline, found } from "../check/cluster";
import { tempDir, tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { clusterIn, configMap, fluxKustomization, helmRelease, kustomization, localChartSpec } from "./manifests";
import { source, treeOf, withApps, yaml } from "./manifests";

const MAP = yaml(configMap("map", { size: "small" }));

const sourcedWith = (spec: object): Files => ({
  "clusters/prod/flux-system/gotk-sync.yaml": yaml(
    source("GitRepository", "flux-system", { url: "ssh://git@example.com/acme/infra", ...spec }),
    fluxKustomization("flux-system", "./clusters/prod"),
  ),
});

describe.skipIf(lacks("kustomize"))("the files of a source", () => {
  const files = withApps({ "apps/map.yaml": MAP, "apps/.sops.yaml": "creation_rules: []\n" });

  it.each<[string, Files, string[]]>([
    ["no pattern", { ".sourceignore": "# None yet.\n" }, []],
    ["a pattern in any .sourceignore", { "docs/.sourceignore": "*.md\n" }, ["error manifest-invalid"]],
    ["a pattern in `ignore`", sourcedWith({ ignore: "*.md" }), ["error manifest-invalid"]],
    ["a pattern for it", sourcedWith({ ignore: ".sops.yaml" }), []],
    ["`ignore` over .sourceignore", { ".sourceignore": "!.sops.yaml", ...sourcedWith({ ignore: ".sops.*" }) }, []],
    ["a list that forgets a folder", sourcedWith({ ignore: "/*\n!/clusters" }), ["error path-missing"]],
    ["a sparse checkout that does", sourcedWith({ sparseCheckout: ["./clusters"] }), ["error path-missing"]],
  ])("hold a .sops.yaml or not, with %s", async (_name, more, findings) => {
    expect(found(await checkOffline({ ...files, ...more })).filter((one) => one.startsWith("error"))).toEqual(findings);
  });

  it("lose the objects that a new `ignore` covers, and keep their folder", async () => {
    const ignoring = (ignore: string) => runOver(treeOf({ ...files, ...sourcedWith({ ignore }) }));
    const { clusters, failed } = await reviewChange(ignoring(".sops.yaml"), ignoring(".sops.yaml\nmap.yaml"));
    expect([clusters[0]?.objects[0], failed]).toMatchObject([{ id: "ConfigMap/apps/map", after: undefined }, false]);
  });

  it.skipIf(lacks("helm"))("are all that a chart is made of", async () => {
    const chart = withApps({
      "apps/web.yaml": yaml(helmRelease("web", localChartSpec("./chart"))),
      "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
      "chart/templates/draft.yaml": '{{ fail "a draft" }}',
      ...sourcedWith({ ignore: "draft.yaml" }),
    });
    expect(await check(runOver(treeOf(chart)))).toMatchObject({ findings: [], complete: true });
  });

  it.skipIf(lacks("flux"))("hold no symlink, as in the artifact that flux builds", async () => {
    const repo = tempRepo(
      withApps({ "shared/map.yaml": MAP, "apps/kustomization.yaml": kustomization({ resources: ["map.yaml"] }) }),
    );
    symlinkSync("../shared/map.yaml", join(repo.dir, "apps/map.yaml"));
    repo.commit();
    const archive = join(tempDir(), "artifact.tgz");
    await must("flux", ["build", "artifact", "--path", repo.dir, "--output", archive]);
    const packed = (await must("tar", ["-tzf", archive])).split("\n").filter((path) => path.endsWith(".yaml"));
    for (const tree of [workTree(repo.dir), commitTree(repo.dir, "HEAD", { followLinks: true })])
      expect(repositoryArtifact(tree).paths).toEqual(packed.sort());
    expect((await check(runOver(workTree(repo.dir)))).findings).toMatchObject([
      { rule: "path-missing", file: "apps/kustomization.yaml", fix: expect.stringContaining("symlink") },
    ]);
  });

  it("are copied for each folder that fits an ArtifactGenerator's pathPattern", async () => {
    const generator = source("ArtifactGenerator", "parts", {
      sources: [{ alias: "repo", kind: "GitRepository", name: "flux-system" }],
      pathPattern: "@repo/teams/{team}/envs/{env}",
      artifacts: [{ name: "{team}-{env}", copy: [{ from: "@repo/teams/{team}/envs/{env}/**", to: "@artifact/" }] }],
    });
    const applying = (name: string) => fluxKustomization(name, ".", { sourceRef: { kind: "ExternalArtifact", name } });
    const { objects, problems } = await clusterIn(
      withApps({
        "apps/parts.yaml": yaml(generator, applying("web-shop-prod"), applying("web-shop-test")),
        "teams/Web-Shop/envs/prod/map.yaml": MAP,
        "teams/Web-Shop/envs/dev/map.yaml": MAP,
      }),
    );
    expect(objects.flatMap(({ name, file }) => (name === "map" ? file : []))).toEqual([
      "teams/Web-Shop/envs/prod/map.yaml",
    ]);
    expect(problems).toMatchObject([{ name: "Kustomization/flux-system/web-shop-test", kind: "external-source" }]);
  });
});

describe.skipIf(lacks("kustomize", "flux"))("what kustomize refuses in a kustomization.yaml", () => {
  const odd = kustomization({
    resources: ["pod.yaml"],
    owner: "platform",
    images: [{ name: "web", newTag: 2, reason: "a fix" }],
  });
  const pod = { ...configMap("pod", {}), kind: "Pod", spec: { containers: [{ name: "main", image: "web:1" }] } };
  const buildWithFlux = (files: Files) => {
    const args = ["--path", "apps", "--kustomization-file", "clusters/prod/apps.yaml", "--dry-run"];
    return must("flux", ["build", "kustomization", "apps", ...args], { cwd: tempRepo(files).dir });
  };

  it("is dropped from the top one, as flux build drops it", async () => {
    const files = withApps({ "apps/kustomization.yaml": odd, "apps/pod.yaml": yaml(pod) });
    const { spec } = parse((await buildWithFlux(files)).replace(/^---$/gm, ""));
    expect(spec.containers[0].image).toBe("web:2");
    expect(await clusterIn(files)).toMatchObject({ problems: [], objects: [{}, {}, {}, { value: { spec } }] });
  });

  it("fails in any other, as flux build does", async () => {
    const files = withApps({ "apps/inner/kustomization.yaml": odd, "apps/inner/pod.yaml": yaml(pod) });
    await expect(buildWithFlux(files)).rejects.toThrow("invalid Kustomization");
    expect(found(await checkOffline(files))).toEqual(["error build-failed"]);
  });
});
