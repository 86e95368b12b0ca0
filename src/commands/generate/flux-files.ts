// A cluster's folder under kubernetes/.
import { unique } from "../../base/data";
import { catalogOf, DEFAULT_NAMESPACE, EFA_PLUGIN } from "../../model/apps/catalog";
import { FLUX_ROLE_LABEL, isPrivateEcr } from "../../model/apps/private-ecr";
import type { App, ChartApp, GitChartApp } from "../../model/cluster/app";
import type { Cluster } from "../../model/cluster/model";
import { DEVICE_RESOURCES, NFD_LABELS, PCI } from "../../model/facts/labels";
import { fluxRootOf, kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import { stsAudienceOf } from "../../model/facts/regions";
import { holdsDrift } from "../../model/cluster/disruption";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { bootstrapScript } from "./node-user-data";
import { writeRunbookSections } from "./runbook-sections";
import { Commented, yamlScalar } from "./text/yaml-text";
import type { AppView, RunbookView } from "./views/flux";
import { posix } from "node:path";
import { shellWord } from "../../base/terminal";

/** Where the repository lives. */
export interface GitOrigin {
  owner: string;
  repository: string;
  branch: string;
  /** Where the generated files are in it. Empty at the top. */
  folder: string;
}

/** These exist without us, and `flux bootstrap` owns the last. */
const GIVEN_NAMESPACES = [DEFAULT_NAMESPACE, "default", "kube-public", "kube-node-lease", "flux-system"];

/** A config template of this name is written once for each node pool, under the pool's name. */
const EACH_POOL = "each-pool.yaml";

const locateApp = ({ namespace, name }: App): string => `${namespace}/${name}`;

export const renderIndex = (folder: string, resources: string[]): GeneratedFile =>
  fileFrom(`${folder}/kustomization.yaml`, "kubernetes/kustomization.yaml", { resources });

/** The folder is written even when it is empty, so that removing the last object prunes it. */
function renderAppConfig(cluster: Cluster, app: App, folder: string): GeneratedFile[] {
  const view = { cluster, app, labels: NFD_LABELS, pci: PCI };
  const { karpenter, nodePools } = cluster;
  const objects = (catalogOf(app)?.configTemplates ?? []).flatMap((name) => {
    if (name !== EACH_POOL) return fileFrom(`${folder}/${name}`, `apps/${app.name}/config/${name}`, view);
    if (!karpenter) return [];
    return nodePools.map((pool) =>
      fileFrom(`${folder}/${pool.name}.yaml`, `apps/${app.name}/config/${EACH_POOL}`, {
        ...view,
        pool,
        nodeRole: karpenter.nodeRole,
        script: bootstrapScript(pool),
      }),
    );
  });
  const names = objects.map(({ path }) => path.slice(folder.length + 1));
  return [renderIndex(folder, names), ...objects];
}

export function writeSourcePath(...steps: string[]): string {
  const path = `./${posix.join(...steps)}`.replace(/^\.\/\.$/, "./");
  return /^[\w./-]+$/.test(path) ? path : yamlScalar(path);
}

function renderGitSource(app: App, folder: string): GeneratedFile[] {
  if (app.kind === "chart" || !app.git) return [];
  return [fileFrom(`${folder}/source.yaml`, "kubernetes/apps/source.yaml", { name: app.name, git: app.git })];
}

/** A chart's GitRepository is applied with its release, so that a new tag waits for the apps before it. */
function renderRelease(app: ChartApp | GitChartApp, folder: string): GeneratedFile[] {
  const catalog = catalogOf(app);
  const files = [
    fileFrom(`${folder}/helmrelease.yaml`, "kubernetes/apps/helmrelease.yaml", {
      app,
      keep: catalog?.keep ?? false,
      templatedCrds: catalog?.templatedCrds ?? false,
      crdOwner: catalog?.crds && catalog.dependsOn[0],
      crds: catalog?.crds ?? "CreateReplace",
      daemonSet: catalog?.daemonSet ?? false,
      values: Object.keys(app.values).length > 0 ? new Commented(app.values, app.notes) : undefined,
      quote: app.kind === "chart" && yamlScalar(app.version) !== app.version ? '"' : "",
    }),
    ...renderGitSource(app, folder),
  ];
  const names = files.map(({ path }) => posix.basename(path));
  return [renderIndex(folder, names), ...files];
}

function renderApp(cluster: Cluster, app: App, folder: string, origin: GitOrigin): GeneratedFile[] {
  const catalog = catalogOf(app);
  const applied = app.kind !== "manifests" ? [origin.folder, folder, "app"] : [app.git ? "" : origin.folder, app.path];
  const view: AppView = {
    app,
    sourcePaths: { app: writeSourcePath(...applied), config: writeSourcePath(origin.folder, folder, "config") },
    keep: catalog?.keep ?? false,
    leader: catalog?.follows,
    orphanConfig: catalog?.orphanConfig ?? false,
  };
  return [
    fileFrom(`${folder}/ks.yaml`, "kubernetes/apps/ks.yaml", view),
    ...(app.kind === "manifests" ? renderGitSource(app, folder) : renderRelease(app, `${folder}/app`)),
    ...(app.config ? renderAppConfig(cluster, app, `${folder}/config`) : []),
  ];
}

const listAppEntries = (app: App): string[] =>
  ["ks.yaml", ...(app.kind === "manifests" && app.git ? ["source.yaml"] : [])].map(
    (file) => `${locateApp(app)}/${file}`,
  );

function renderApps(cluster: Cluster, origin: GitOrigin): GeneratedFile[] {
  const folder = `${kubernetesFolderOf(cluster.key)}/apps`;
  const namespaces = unique([...cluster.apps.map(({ namespace }) => namespace), ...cluster.jobNamespaces]).filter(
    (name) => !GIVEN_NAMESPACES.includes(name),
  );
  return [
    renderIndex(folder, [
      ...namespaces.map((name) => `${name}/namespace.yaml`),
      ...cluster.apps.flatMap(listAppEntries).sort(),
    ]),
    ...namespaces.map((name) =>
      fileFrom(`${folder}/${name}/namespace.yaml`, "kubernetes/apps/namespace.yaml", {
        name,
        yields: cluster.apps.some(({ kind, namespace }) => kind === "manifests" && namespace === name),
      }),
    ),
    ...cluster.apps.flatMap((app) => renderApp(cluster, app, `${folder}/${locateApp(app)}`, origin)),
  ];
}

function countNatGateways({ terraform, zones }: Cluster): number {
  if (terraform?.vpc.kind !== "new") return 0;
  const { natGateway, nodeOnly } = terraform.vpc;
  return natGateway === "single" ? 1 : zones.length + nodeOnly.filter(({ natCidr }) => natCidr).length;
}

function renderRunbook(cluster: Cluster, origin: GitOrigin): GeneratedFile {
  const { key, apps, nodeGroups, nodePools } = cluster;
  const edges = apps.flatMap(({ name, dependsOn, config }): RunbookView["edges"] => {
    const before = dependsOn.length > 0 ? dependsOn : ["flux-system"];
    const waits = before.map((other): [string, string] => [other, name]);
    return config ? [...waits, [name, config]] : waits;
  });
  const plugin = apps.find(({ name }) => name === EFA_PLUGIN);
  return fileFrom(`${kubernetesFolderOf(key)}/README.md`, "kubernetes/README.md", {
    ...cluster,
    ...origin,
    fluxRoot: shellWord(posix.join(origin.folder, fluxRootOf(key))),
    terraformFolder: terraformFolderOf(key),
    edges,
    spot: nodePools.some(({ spot }) => spot),
    heldPools: nodePools.filter(({ disruption }) => holdsDrift(disruption.budgets ?? [])).map(({ name }) => name),
    blockGroups: nodeGroups.filter(({ capacityType }) => capacityType === "capacity-block").map(({ name }) => name),
    stsAudience: stsAudienceOf(cluster.region),
    sections: writeRunbookSections(cluster),
    elasticIps: countNatGateways(cluster),
    ownTemplates: nodeGroups.filter(({ efa, launchTemplate }) => efa && launchTemplate).map(({ name }) => name),
    efa: plugin && {
      plugin,
      resource: DEVICE_RESOURCES.efa,
      onGroups: nodeGroups.some(({ efa }) => efa),
      onPools: nodePools.some(({ efa }) => efa),
    },
  });
}

function renderFluxRoot(cluster: Cluster): GeneratedFile[] {
  const root = fluxRootOf(cluster.key);
  const sources = new Map(cluster.apps.filter((app) => app.kind === "chart").map((app) => [app.source, app]));
  const hasRole = cluster.terraform?.roles.some(({ label }) => label === FLUX_ROLE_LABEL);
  const described = cluster.terraform ? [] : ["cluster.yaml"];
  return [
    renderIndex(root, [
      "flux-system",
      ...described,
      ...[...sources.keys()].sort().map((name) => `sources/${name}.yaml`),
      "../apps",
      ...(cluster.storage.length > 0 ? ["../storage"] : []),
      ...(cluster.queues.length > 0 ? ["../queues"] : []),
    ]),
    fileFrom(`${root}/flux-system/kustomization.yaml`, "kubernetes/flux/flux-system/kustomization.yaml", {
      tolerations: cluster.controllers.tolerations,
      roleRegion: hasRole ? cluster.region : undefined,
    }),
    ...["gotk-components.yaml", "gotk-sync.yaml"].map((name): GeneratedFile => ({
      path: `${root}/flux-system/${name}`,
      template: "",
      versions: {},
      once: true,
    })),
    ...described.map((name) => fileFrom(`${root}/${name}`, "kubernetes/flux/cluster.yaml", cluster)),
    ...[...sources].map(([name, { repository: url, secretRef }]) =>
      fileFrom(`${root}/sources/${name}.yaml`, "kubernetes/flux/sources/source.yaml", {
        name,
        url,
        oci: url.startsWith("oci://"),
        secretRef,
        aws: !secretRef && isPrivateEcr(url),
      }),
    ),
  ];
}

export function renderFlux(cluster: Cluster, origin: GitOrigin): GeneratedFile[] {
  return [renderRunbook(cluster, origin), ...renderFluxRoot(cluster), ...renderApps(cluster, origin)];
}
