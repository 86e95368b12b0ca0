// The samples that have the catalogue's optional apps, whose objects need those apps' CRDs.
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { builtInApps } from "../../src/model/apps/catalog";
import { mirrorFlags } from "../support/chart-server";
import { KUBE_TOOLS, type Kube } from "../support/kube";
import { joinSharedKube } from "../support/kube-shared";
import { lacksRealCharts, PRIVATE_REGISTRY, realChart, realChartFlags, realRepository } from "../support/real-charts";
import { startRegistry } from "../support/registry-server";
import { folderAt, tempDir } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { template } from "./chart-values";
import { buildCluster, buildFolder, chartOf, clustersOf, generateSample, manifestsIn } from "./samples";
import { TRAINING_SAMPLES, type Manifest } from "./samples";

const DRY_RUN = ["--dry-run=server", "--validate=strict", "--force-conflicts", "-o", "name"];
const LONG = { timeout: 1_800_000 };

const isCrd = ({ kind }: Manifest) => kind === "CustomResourceDefinition";

test.skipIf(lacks("actionlint", "zizmor"))("the example's workflows pass actionlint and zizmor", async () => {
  const { dir, paths } = await generateSample("training-platform.yaml");
  expect(paths().filter((path) => path.startsWith(".github/workflows/"))).toHaveLength(4);
  await must("actionlint", [], { cwd: dir });
  await must("zizmor", ["--offline", "--strict-collection", "--persona", "auditor", ".github/workflows"], { cwd: dir });
});

describe.skipIf(lacksRealCharts() || lacks("helm", "kustomize", "docker-registry", ...KUBE_TOOLS))(
  "training",
  LONG,
  () => {
    let kube: Kube;
    const rendered = new Set<string>();

    beforeAll(async () => {
      kube = await joinSharedKube();
      const { url, tag, path } = builtInApps().get("mpi-operator").git;
      const clone = folderAt(tempDir("clone"));
      await must("git", ["clone", "--quiet", "--depth=1", "--branch", tag, realRepository(url).url, clone.dir]);
      await kube.applyCrds((await buildFolder(clone, path)).filter(isCrd));
    });

    /** Renders each release, and installs its CRDs. Karpenter's and NFD's may be there in another test's versions. */
    async function renderReleases(objects: Manifest[]) {
      const all: Manifest[] = [];
      for (const release of objects.filter(({ kind }) => kind === "HelmRelease")) {
        const [chart, id] = [chartOf(release, objects), JSON.stringify(release)];
        if (chart[0].includes(PRIVATE_REGISTRY) || rendered.has(id)) continue;
        rendered.add(id);
        const archive = await realChart(...chart);
        const { code, stdout, stderr } = await template(archive, release, release.spec.values, "--include-crds");
        expect(code, `${release.metadata.name}: ${stderr}`).toBe(0);
        all.push(...manifestsIn(stdout));
      }
      const crds = all.filter((object) => isCrd(object) && !/karpenter|nfd/.test(object.spec.group));
      // No pod serves a conversion webhook here.
      for (const { spec } of crds) delete spec.conversion;
      if (crds.length > 0) await kube.applyCrds(crds);
      return all.filter((object) => !isCrd(object));
    }

    test.each(TRAINING_SAMPLES)("the charts, queues and NCCL tests of %s pass a strict dry run", async (sample) => {
      const repo = await generateSample(sample);
      for (const cluster of clustersOf(repo)) {
        const objects = await buildCluster(repo, cluster);
        const fromCharts = await renderReleases(objects);
        await kube.apply([...objects, ...fromCharts].filter(({ kind }) => kind === "Namespace"));
        await kube.apply(fromCharts, ...DRY_RUN);

        const [job] = manifestsIn(repo.read(`kubernetes/${cluster}/tests/nccl-pool-train.yaml`));
        const pods = Object.values<Manifest>(job.spec.mpiReplicaSpecs).map(({ template: pod }, index) => ({
          apiVersion: "v1",
          kind: "Pod",
          metadata: { ...pod.metadata, name: `nccl-${index}` },
          spec: pod.spec,
        }));
        const ours = objects.filter(({ apiVersion }) => /^(kueue\.x-k8s|external-secrets)\.io\//.test(apiVersion));
        const accepted = await kube.apply([...ours, job, ...pods], ...DRY_RUN);
        for (const kind of ["resourceflavor", "clusterqueue", "localqueue", "mpijob", "pod"])
          expect(accepted).toContain(kind);
      }
    });

    test.each(TRAINING_SAMPLES)("check finds nothing in %s, and names what waits for the apply", async (sample) => {
      const registry = await startRegistry();
      onTestFinished(registry.close);
      await registry.push("charts", { name: "model-server", version: "1.4.0" });
      const repo = await generateSample(sample);
      const flags = [...realChartFlags(), ...mirrorFlags({ [PRIVATE_REGISTRY]: registry.url })];
      const { code, json } = await repo.cli(["check", "--json", ...flags]);
      const { findings, skipped, complete } = json();
      expect(findings.filter(({ rule }) => !/^(admins-unset|endpoint-open|kubernetes-support)$/.test(rule))).toEqual(
        [],
      );
      expect({ code, complete }).toEqual({ code: 0, complete: true });
      expect(skipped.filter(({ reason }) => reason.includes("flux_config_maps"))).toHaveLength(1);
    });
  },
);
