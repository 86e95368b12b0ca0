import { stringify } from "yaml";
import { editedTree, type Tree, EMPTY_TREE } from "../../src/base/tree";
import type { Files } from "../support/repo";
import { buildClusters } from "../../src/repository/built/cluster";
import { repositoryOver, type TreeOptions } from "../support/runs";

export const yaml = (...objects: object[]) =>
  objects.map((object) => stringify(object, { aliasDuplicateObjects: false })).join("---\n");

const object = (apiVersion: string, kind: string, name: string, namespace: string | undefined, rest: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...rest,
});

const interval = "10m";

export const fluxKustomization = (name: string, path: string, spec: object = {}) =>
  object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", {
    spec: { path, sourceRef: { kind: "GitRepository", name: "flux-system" }, interval, prune: true, ...spec },
  });

export const source = (kind: string, name: string, spec: object, namespace = "flux-system") =>
  object("source.toolkit.fluxcd.io/v1", kind, name, namespace, { spec: { ...spec, interval } });

export const operatorObject = (kind: string, name: string, spec: object) =>
  object("fluxcd.controlplane.io/v1", kind, name, "flux-system", { spec });

export const fluxInstance = (spec: object) => operatorObject("FluxInstance", "flux", spec);

export const helmRepository = (url: string, name = "charts") =>
  source("HelmRepository", name, { url, ...(url.startsWith("oci:") && { type: "oci" }) });

export const chartSpec = (chart: string, version?: string, rest: object = {}) => ({
  chart: {
    spec: { chart, version, sourceRef: { kind: "HelmRepository", name: "charts", namespace: "flux-system" }, ...rest },
  },
});

export const localChartSpec = (path: string, rest: object = {}) =>
  chartSpec(path, undefined, {
    sourceRef: { kind: "GitRepository", name: "flux-system", namespace: "flux-system" },
    ...rest,
  });

export const helmRelease = (name: string, spec: object, namespace = "apps") =>
  object("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, namespace, { spec: { ...spec, interval } });

export const configMap = (name: string, data: object, namespace = "apps") =>
  object("v1", "ConfigMap", name, namespace, { data });

export const secret = (name: string, stringData: object, namespace = "apps") =>
  object("v1", "Secret", name, namespace, { stringData });

export const kustomization = (fields: object) =>
  yaml({ apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization", ...fields });

/** What `flux bootstrap --path clusters/<name>` commits, less the controllers. */
export const bootstrapped = (name = "prod"): Files => ({
  [`clusters/${name}/flux-system/gotk-sync.yaml`]: yaml(
    source("GitRepository", "flux-system", { url: "ssh://git@example.com/acme/infra" }),
    fluxKustomization("flux-system", `./clusters/${name}`),
  ),
});

export const treeOf = (files: Files): Tree =>
  editedTree(EMPTY_TREE, new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])));

/** The cluster `prod`, whose root applies `apps/`. */
export const withApps = (files: Files, spec: object = {}): Files => ({
  ...bootstrapped(),
  "clusters/prod/apps.yaml": yaml(fluxKustomization("apps", "./apps", spec)),
  ...files,
});

export async function clusterIn(files: Files, options: TreeOptions = {}) {
  const clusters = await buildClusters(repositoryOver(treeOf(files), options));
  if (clusters.length !== 1) throw new Error(`expected one cluster, and found ${clusters.length}`);
  return clusters[0]!;
}
