// A cluster's folder under kubernetes/.
import { unique } from "../../base/data";
import { builtInApps, DEFAULT_NAMESPACE, EFA_PLUGIN } from "../../model/apps/catalog";
import type { App } from "../../model/cluster/app";
import type { Cluster, NodePool } from "../../model/cluster/model";
import { DEVICE_RESOURCES, NFD_LABELS, PCI } from "../../model/facts/labels";
import { fluxRootOf, kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import { stsAudienceOf } from "../../model/facts/regions";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { bootstrapScript } from "./node-user-data";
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

const renderIndex = (folder: string, resources: string[]): GeneratedFile =>
  fileFrom(`${folder}/kustomization.yaml`, "kubernetes/kustomization.yaml", { resources });

/** The folder is written even when it is empty, so that removing the last object prunes it. */
function renderAppConfig(cluster: Cluster, app: App, folder: string): GeneratedFile[] {
  const view = { cluster, app, labels: NFD_LABELS, pci: PCI };
  const { karpenter, nodePools } = cluster;
  const objects = (builtInApps().get(app.name)?.configTemplates ?? []).flatMap((name) => {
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

function writeSourcePath(origin: GitOrigin, folder: string): string {
  const path = `./${posix.join(origin.folder, folder)}`;
  return /^[\w./-]+$/.test(path) ? path : yamlScalar(path);
}

function renderApp(cluster: Cluster, app: App, folder: string, origin: GitOrigin): GeneratedFile[] {
  const catalog = builtInApps().get(app.name);
  const view: AppView = {
    app,
    sourcePaths: { app: writeSourcePath(origin, `${folder}/app`), config: writeSourcePath(origin, `${folder}/config`) },
    keep: catalog?.keep ?? false,
    leader: catalog?.follows,
    crdOwner: catalog?.crds && catalog.dependsOn[0],
    crds: catalog?.crds ?? "CreateReplace",
    daemonSet: catalog?.daemonSet ?? false,
    orphanConfig: catalog?.orphanConfig ?? false,
    values: Object.keys(app.values).length > 0 ? new Commented(app.values, app.notes) : undefined,
    quote: yamlScalar(app.version) === app.version ? "" : '"',
  };
  return [
    fileFrom(`${folder}/ks.yaml`, "kubernetes/apps/ks.yaml", view),
    renderIndex(`${folder}/app`, ["helmrelease.yaml"]),
    fileFrom(`${folder}/app/helmrelease.yaml`, "kubernetes/apps/helmrelease.yaml", view),
    ...(app.config ? renderAppConfig(cluster, app, `${folder}/config`) : []),
  ];
}

function renderApps(cluster: Cluster, origin: GitOrigin): GeneratedFile[] {
  const folder = `${kubernetesFolderOf(cluster.key)}/apps`;
  const namespaces = unique(cluster.apps.map(({ namespace }) => namespace)).filter(
    (name) => !GIVEN_NAMESPACES.includes(name),
  );
  return [
    renderIndex(folder, [
      ...namespaces.map((name) => `${name}/namespace.yaml`),
      ...cluster.apps.map((app) => `${locateApp(app)}/ks.yaml`).sort(),
    ]),
    ...namespaces.map((name) =>
      fileFrom(`${folder}/${name}/namespace.yaml`, "kubernetes/apps/namespace.yaml", { name }),
    ),
    ...cluster.apps.flatMap((app) => renderApp(cluster, app, `${folder}/${locateApp(app)}`, origin)),
  ];
}

const holdsDrift = ({ disruption: { budgets = [] } }: NodePool): boolean =>
  budgets.some(
    ({ nodes, schedule, reasons = ["Drifted"] }) => /^0%?$/.test(nodes) && !schedule && reasons.includes("Drifted"),
  );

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
    heldPools: nodePools.filter(holdsDrift).map(({ name }) => name),
    blockGroups: nodeGroups.filter(({ capacityType }) => capacityType === "capacity-block").map(({ name }) => name),
    stsAudience: stsAudienceOf(cluster.region),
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
  const sources = new Map(cluster.apps.map(({ source, repository }) => [source, repository]));
  const described = cluster.terraform ? [] : ["cluster.yaml"];
  return [
    renderIndex(root, [
      "flux-system",
      ...described,
      ...[...sources.keys()].sort().map((name) => `sources/${name}.yaml`),
      "../apps",
    ]),
    fileFrom(
      `${root}/flux-system/kustomization.yaml`,
      "kubernetes/flux/flux-system/kustomization.yaml",
      cluster.controllers,
    ),
    ...["gotk-components.yaml", "gotk-sync.yaml"].map((name): GeneratedFile => ({
      path: `${root}/flux-system/${name}`,
      template: "",
      versions: {},
      once: true,
    })),
    ...described.map((name) => fileFrom(`${root}/${name}`, "kubernetes/flux/cluster.yaml", cluster)),
    ...[...sources].map(([name, url]) =>
      fileFrom(`${root}/sources/${name}.yaml`, "kubernetes/flux/sources/source.yaml", {
        name,
        url,
        oci: url.startsWith("oci://"),
      }),
    ),
  ];
}

export function renderFlux(cluster: Cluster, origin: GitOrigin): GeneratedFile[] {
  return [renderRunbook(cluster, origin), ...renderFluxRoot(cluster), ...renderApps(cluster, origin)];
}
