// The catalogue's optional apps and each kind of a user's own, judged by the real tools.
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { builtInApps } from "../../src/model/apps/catalog";
import { configOf } from "../generate/generated-repo";
import { serveGit } from "../support/git-server";
import { KUBE_TOOLS, type Kube } from "../support/kube";
import { joinSharedKube } from "../support/kube-shared";
import { lacksRealCharts, mirrorLacks, realChart, realChartFlags, realRepository } from "../support/real-charts";
import { folderAt, tempDir, tempRepo, type Repo } from "../support/repo";
import { must } from "../support/run";
import { formatDiff, lacksModules, validate } from "../support/tofu";
import { lacks } from "../support/tools";
import { ignoredValues, template } from "./chart-values";
import { buildCluster, chartOf, generateFrom, idOf, manifestsIn, type Manifest } from "./samples";

const OPTIONAL = [...builtInApps()].filter(([, { allowsMirror }]) => !allowsMirror);
const DRY_RUN = ["--dry-run=server", "--validate=strict", "--force-conflicts"];
const NODE_POOLS = { gpu: { instanceTypes: ["g5.xlarge"] } };

const configMap = (name: string, text: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name}, namespace: default }\ndata: { text: "${text}" }\n`;

/** Builds an app's manifests in `folder` as Flux would, with its patches and variables. */
async function buildWithFlux(repo: Repo, app: string, folder: string) {
  const file = repo.paths().find((path) => path.startsWith("kubernetes/") && path.endsWith(`/${app}/ks.yaml`))!;
  const flags = ["--dry-run", "--path", folder, "--kustomization-file", join(repo.dir, file)];
  return manifestsIn(await must("flux", ["build", "kustomization", app, ...flags]));
}

describe.skipIf(lacks("kustomize", "flux", "helm", ...KUBE_TOOLS))("apps", () => {
  let kube: Kube;
  let repo: Repo;
  let objects: Manifest[];
  beforeAll(async () => {
    const git = { url: "ssh://git@git.example.com/acme/shop", tag: "1.10" };
    const conditions = { StringEquals: { "aws:ResourceTag/team": "${aws:PrincipalTag/team}" } };
    const apps = {
      ...Object.fromEntries(OPTIONAL.map(([name]) => [name, {}])),
      team: { path: "apps/team", namespace: "ml", substitute: { TIER: "no" } },
      shop: { git: { ...git, type: "chart" }, secretRef: "shop" },
      till: { git, secretRef: "shop", dependsOn: ["shop"] },
      private: { repository: "https://charts.example.com", version: "1.0.0", secretRef: "charts" },
      models: {
        repository: "oci://111122223333.dkr.ecr.us-west-2.amazonaws.com/charts",
        version: "1.4.0",
        iam: { policies: ["ReadOnlyAccess"], statements: [{ actions: ["s3:Get*"], resources: ["*"], conditions }] },
      },
    };
    repo = await generateFrom(configOf({ nodePools: NODE_POOLS, apps }));
    repo.write({
      "apps/team/a.yaml": configMap("a", "${CLUSTER_NAME} ${AWS_REGION} ${TIER}"),
      "apps/team/kustomization.yaml": "resources: [a.yaml]\n",
    });
    objects = await buildCluster(repo, "c");
    kube = await joinSharedKube();
    await kube.apply(objects.filter(({ kind }) => kind === "Namespace"));
  });

  test("Flux's objects pass a strict dry run, and its controllers take our patches", async () => {
    const components = await must("flux", ["install", "--export"]);
    const flux = manifestsIn(components);
    await kube.applyCrds(flux.filter(({ kind }) => ["CustomResourceDefinition", "Namespace"].includes(kind)));
    const ours = objects.filter(({ apiVersion }) => apiVersion.includes("fluxcd.io"));
    expect((await kube.apply(ours, ...DRY_RUN, "-o", "name")).match(/^gitrepository/gm)).toHaveLength(3);

    repo.write({ "kubernetes/c/flux/flux-system/gotk-components.yaml": components });
    const built = manifestsIn(await must("kustomize", ["build", "kubernetes/c/flux/flux-system"], { cwd: repo.dir }));
    const controller = built.find((object) => idOf(object) === "Deployment/flux-system/source-controller");
    expect(controller.spec.template.spec.containers).toMatchObject([
      { image: expect.any(String), env: expect.arrayContaining([{ name: "AWS_REGION", value: "us-west-2" }]) },
    ]);
  });

  test("Flux fills in a path app's variables, and moves it to its namespace", async () => {
    expect(await buildWithFlux(repo, "team", join(repo.dir, "apps/team"))).toMatchObject([
      { metadata: { namespace: "ml" }, data: { text: "c us-west-2 no" } },
    ]);
  });

  test("a chart and manifests from git build at their tag", async () => {
    const upstream = tempRepo({
      "charts/shop/Chart.yaml": stringify({ apiVersion: "v2", name: "shop", version: "1.0.0" }),
      "charts/shop/templates/a.yaml": configMap("shop", "{{ .Values.text }}"),
      "deploy/a.yaml": configMap("till", "${CLUSTER_NAME}"),
    });
    upstream.git("tag", "v1.0.0", upstream.commit());
    const { url, close } = await serveGit(upstream.dir, "127.0.0.1");
    onTestFinished(close);
    const apps = {
      karpenter: false,
      "node-feature-discovery": false,
      "aws-efa-k8s-device-plugin": false,
      shop: { git: { url, tag: "v1.0.0", path: "charts/shop" }, values: { text: "ours" } },
      till: { git: { url, tag: "v1.0.0", path: "deploy" }, substitute: true },
    };
    const { stdout } = await (await generateFrom(configOf({ terraform: false, apps }))).cli(["build"]);
    const texts = manifestsIn(stdout).flatMap(({ metadata, data }) =>
      data?.text ? `${metadata.name} ${data.text}` : [],
    );
    expect(texts.sort()).toEqual(["shop ours", "till c"]);
  });

  test.skipIf(lacksModules())("their roles are formatted and valid", async () => {
    expect(await formatDiff(repo.dir)).toBe("");
    expect(await validate(join(repo.dir, "terraform/c"))).toEqual([]);
  });

  describe.skipIf(lacksRealCharts())("from upstream", () => {
    // Prometheus comes first, since the DCGM exporter needs its CRDs.
    const charts = OPTIONAL.filter(([, { git }]) => !git).sort(([, a], [, b]) => a.after.length - b.after.length);

    test.each(charts)("%s uses each of our values, and gives valid objects", { timeout: 900_000 }, async (name) => {
      const release = objects.find(({ kind, metadata }) => kind === "HelmRelease" && metadata.name === name);
      if (await mirrorLacks(...chartOf(release, objects))) return;
      const chart = await realChart(...chartOf(release, objects));
      const { code, stdout, stderr } = await template(chart, release, release.spec.values, "--include-crds");
      expect(code, stderr).toBe(0);
      const isCrd = ({ kind }: Manifest) => kind === "CustomResourceDefinition";
      const all = manifestsIn(stdout);
      const crds = all.filter(isCrd);
      // No pod serves a conversion webhook here.
      for (const { spec } of crds) delete spec.conversion;
      if (crds.length > 0) await kube.applyCrds(crds);
      // A dry run makes no namespace for the objects after it.
      const namespaces = all.filter(({ kind }) => kind === "Namespace");
      if (namespaces.length > 0) await kube.apply(namespaces);
      const groups = crds.map(({ spec }) => spec.group);
      const config = objects.filter(({ apiVersion }) => groups.includes(apiVersion.split("/")[0]));
      await kube.apply([...all.filter((object) => !isCrd(object)), ...config], ...DRY_RUN);
      expect(await ignoredValues(chart, release, release.spec.values)).toEqual([]);
    });

    test("the MPI operator has its tag's image and our patches", async () => {
      const { url, tag, path } = builtInApps().get("mpi-operator").git;
      const clone = folderAt(tempDir("clone"));
      await must("git", ["clone", "--quiet", "--depth=1", "--branch", tag, realRepository(url).url, clone.dir]);
      const built = await buildWithFlux(repo, "mpi-operator", join(clone.dir, path));
      const find = (kind: string) => built.find((object) => object.kind === kind);
      expect(find("Deployment").spec.template.spec).toMatchObject({
        containers: [{ image: `mpioperator/mpi-operator:${tag.slice(1)}` }],
        tolerations: [{ key: "CriticalAddonsOnly" }],
      });
      expect(find("CustomResourceDefinition").metadata).toMatchObject({
        name: "mpijobs.kubeflow.org",
        annotations: { "kustomize.toolkit.fluxcd.io/prune": "disabled" },
      });
      expect(find("Namespace")).toBeUndefined();
      await kube.apply(built, ...DRY_RUN);
    });

    test("check finds nothing in the catalogue's apps", { timeout: 900_000 }, async () => {
      const apps = Object.fromEntries(OPTIONAL.map(([name]) => [name, {}]));
      const access = { admins: ["arn:aws:iam::111122223333:role/platform"], endpoint: { public: false } };
      const catalogue = await generateFrom(configOf({ ...access, nodePools: NODE_POOLS, apps }));
      const { findings, skipped } = (await catalogue.cli(["check", "--json", ...realChartFlags()])).json();
      expect(findings).toEqual([]);
      expect(skipped.filter(({ name }) => /^(HelmRelease|Kustomization)\//.test(name))).toEqual([]);
    });
  });
});
