// A cluster's folder under kubernetes/.
import { builtInApps, DEFAULT_NAMESPACE, EFA_PLUGIN, KARPENTER } from "../../model/apps/catalog";
import { configName } from "../../model/apps/resolve";
import type { Cluster } from "../../model/cluster/model";
import { DEVICE_LABELS, DEVICE_RESOURCES, NFD_LABELS, PCI } from "../../model/facts/labels";
import { unique } from "../../base/data";
import { blueprintsIn, Commented, fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { bootstrapScript } from "./node-user-data";
import { yamlScalar } from "./text/yaml-text";
import type { App } from "../../model/cluster/app";

/** Where the repository lives. */
export interface Origin {
  owner: string;
  repository: string;
  branch: string;
}

/** These exist without us, and `flux bootstrap` owns the last. */
const GIVEN_NAMESPACES = [DEFAULT_NAMESPACE, "default", "kube-public", "kube-node-lease", "flux-system"];

const folderOf = ({ namespace, name }: App): string => `${namespace}/${name}`;

const hasConfig = ({ name }: App): boolean => blueprintsIn(`apps/${name}/config`).length > 0;

/** The objects that need an app's CRDs. */
function configFiles(cluster: Cluster, app: App, folder: string): GeneratedFile[] {
  const blueprints = `apps/${app.name}/config`;
  if (app.name !== KARPENTER) {
    const view = { cluster, labels: NFD_LABELS, pci: PCI };
    return blueprintsIn(blueprints).map((name) => fileFrom(folder + name.slice(blueprints.length), name, view));
  }
  return cluster.nodePools.map((pool) =>
    fileFrom(`${folder}/${pool.name}.yaml`, `${blueprints}/pool.yaml`, {
      cluster,
      pool,
      script: bootstrapScript(pool),
    }),
  );
}

const index = (folder: string, resources: string[]): GeneratedFile =>
  fileFrom(`${folder}/kustomization.yaml`, "kubernetes/kustomization.yaml", { resources });

function appFiles(cluster: Cluster, app: App): GeneratedFile[] {
  const folder = `kubernetes/${cluster.key}/apps/${folderOf(app)}`;
  const view = {
    app,
    folder,
    facts: builtInApps().get(app.name) ?? {},
    config: hasConfig(app) ? configName(app.name) : undefined,
    values: Object.keys(app.values).length > 0 ? new Commented(app.values, app.notes) : undefined,
    // Only a version such as 1.10 needs them.
    quote: yamlScalar(app.version) === app.version ? "" : '"',
  };
  const files = [
    fileFrom(`${folder}/ks.yaml`, "kubernetes/apps/ks.yaml", view),
    index(`${folder}/app`, ["helmrelease.yaml"]),
    fileFrom(`${folder}/app/helmrelease.yaml`, "kubernetes/apps/helmrelease.yaml", view),
  ];
  if (!view.config) return files;
  // Written even when empty, so that removing the last object prunes it.
  const objects = configFiles(cluster, app, `${folder}/config`);
  const names = objects.map(({ path }) => path.slice(path.lastIndexOf("/") + 1));
  return [...files, index(`${folder}/config`, names), ...objects];
}

function runbook(cluster: Cluster, origin: Origin): GeneratedFile {
  const { apps, nodeGroups, nodePools } = cluster;
  const edges = apps.flatMap((app) => [
    ...(app.dependsOn.length > 0 ? app.dependsOn : ["flux-system"]).map((before) => [before, app.name]),
    ...(hasConfig(app) ? [[app.name, configName(app.name)]] : []),
  ]);
  return fileFrom(`kubernetes/${cluster.key}/README.md`, "kubernetes/README.md", {
    ...cluster,
    ...origin,
    edges,
    efaPlugin: apps.find(({ name }) => name === EFA_PLUGIN),
    efaSets: [...nodeGroups, ...nodePools].filter(({ efa }) => efa),
    efa: { label: DEVICE_LABELS.efa, resource: DEVICE_RESOURCES.efa },
  });
}

export function fluxFiles(cluster: Cluster, origin: Origin): GeneratedFile[] {
  const top = `kubernetes/${cluster.key}`;
  const own = (path: string, view: object = cluster): GeneratedFile =>
    fileFrom(`${top}/${path}`, `kubernetes/${path}`, view);
  const sources = new Map(cluster.apps.map(({ source, repository }) => [source, repository]));
  const namespaces = unique(cluster.apps.map(({ namespace }) => namespace)).filter(
    (name) => !GIVEN_NAMESPACES.includes(name),
  );
  const described = cluster.terraform ? [] : ["cluster.yaml"];
  return [
    runbook(cluster, origin),
    index(`${top}/flux`, [
      "flux-system",
      ...described,
      ...[...sources.keys()].sort().map((name) => `sources/${name}.yaml`),
      "../apps",
    ]),
    own("flux/flux-system/kustomization.yaml"),
    ...["gotk-components.yaml", "gotk-sync.yaml"].map((name): GeneratedFile => ({
      path: `${top}/flux/flux-system/${name}`,
      template: "",
      versions: {},
      once: true,
    })),
    ...described.map((name) => own(`flux/${name}`)),
    ...[...sources].map(([name, url]) =>
      fileFrom(`${top}/flux/sources/${name}.yaml`, "kubernetes/flux/sources/source.yaml", { name, url }),
    ),
    index(`${top}/apps`, [
      ...namespaces.map((name) => `${name}/namespace.yaml`),
      ...cluster.apps.map((app) => `${folderOf(app)}/ks.yaml`).sort(),
    ]),
    ...namespaces.map((name) =>
      fileFrom(`${top}/apps/${name}/namespace.yaml`, "kubernetes/apps/namespace.yaml", { name }),
    ),
    ...cluster.apps.flatMap((app) => appFiles(cluster, app)),
  ];
}
