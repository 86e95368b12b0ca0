// A resolved cluster's foundation, with each value placed in the config.
import { isRecord, unique, type KeyPath } from "../../base/data";
import type { Sourced } from "../../base/located";
import { enabled } from "../config/layers";
import type { ClusterSettings } from "../config/schema";
import { DEFAULT_ADDONS } from "../facts/addons";
import type { ArnUse, DescribedAccessEntry, DescribedAddons, DescribedFoundation } from "./foundation";
import type { DescribedNetwork, DescribedRole, DescribedTags, ZoneUse } from "./foundation";
import type { Infrastructure, NodeSet } from "./model";
import { describeNodeSet } from "./node-set";
import type { Terraform } from "./terraform-model";
import { areZonesKnown } from "./zones";

interface Written extends Infrastructure {
  settings: ClusterSettings;
}

const place = <T>({ at }: Pick<Written, "at">, path: KeyPath, value: T): Sourced<T> => ({ value, at: at(path) });

const placeEach = (cluster: Pick<Written, "at">, path: KeyPath, values: string[] = []): Sourced<string>[] =>
  values.map((value, index) => place(cluster, [...path, index], value));

function listNodeSets(cluster: Written): [NodeSet, { availabilityZones?: string[]; tags?: object }][] {
  return [...cluster.nodeGroups, ...cluster.nodePools].map((set) => {
    const own = cluster.settings[set.kind === "nodeGroup" ? "nodeGroups" : "nodePools"]?.[set.name];
    const { availabilityZones = [], tags = {} } = isRecord(own) ? own : {};
    return [set, { availabilityZones, tags }];
  });
}

function listZones(cluster: Written): ZoneUse[] {
  const { availabilityZones, nodeOnlyZones = [], vpc } = cluster.settings;
  const zones = unique([...cluster.zones, ...nodeOnlyZones]);
  const subnets = areZonesKnown(cluster.settings) ? { zones, leavesOthers: false } : undefined;
  return [
    ...placeEach(cluster, ["availabilityZones"], availabilityZones),
    ...placeEach(cluster, ["nodeOnlyZones"], nodeOnlyZones),
    ...(["private", "public"] as const).flatMap((kind) =>
      Object.keys(vpc?.subnets?.[kind] ?? {}).map((zone) => place(cluster, ["vpc", "subnets", kind, zone], zone)),
    ),
    ...listNodeSets(cluster).flatMap(([set, own]) =>
      placeEach(set, ["availabilityZones"], own.availabilityZones).map((zone) => ({ ...zone, subnets })),
    ),
  ];
}

function describeNetwork(cluster: Written, { vpc, endpoint, serviceCidr }: Terraform): DescribedNetwork {
  const { availabilityZones, endpoint: { publicCidrs, privateCidrs } = {} } = cluster.settings;
  const zonesPath = availabilityZones ? ["availabilityZones"] : ["vpc", "subnets", "private"];
  const zones = cluster.zones.map((zone) =>
    place(cluster, [...zonesPath, availabilityZones?.indexOf(zone) ?? zone], zone),
  );
  const publicPath = ["endpoint", "publicCidrs"];
  return {
    controlPlaneZones: place(cluster, zonesPath, zones),
    vpcCidr: vpc.kind === "new" ? place(cluster, ["vpc", "cidr"], vpc.cidr) : undefined,
    vpcCidrs: vpc.kind === "new" ? [vpc.cidr] : undefined,
    subnetCidrs: [],
    serviceCidr: serviceCidr === undefined ? undefined : place(cluster, ["serviceCidr"], serviceCidr),
    admittedCidrs: placeEach(cluster, ["endpoint", "privateCidrs"], privateCidrs),
    endpoint: {
      public: endpoint.public,
      private: endpoint.private,
      publicCidrs: publicCidrs && place(cluster, publicPath, placeEach(cluster, publicPath, publicCidrs)),
      at: (key) => cluster.at(key ? ["endpoint", key] : ["endpoint"]),
    },
  };
}

function listAccessEntries(cluster: Written, { admins }: Terraform): DescribedAccessEntry[] {
  const ofAdmins = admins.map((principalArn) => ["", { principalArn }] as const);
  return [...ofAdmins, ...enabled(cluster.settings.accessEntries)].map(([name, entry]) => {
    const written: Partial<Terraform["accessEntries"][number]> = entry;
    const { principalArn, type = "STANDARD", username, kubernetesGroups, policies = [] } = written;
    const own = { at: (path: KeyPath) => cluster.at(name ? ["accessEntries", name, ...path] : ["admins"]) };
    const arns = policies.map(({ arn }) => arn);
    return {
      subject: `access entry "${name}"`,
      principal: principalArn === undefined ? undefined : place(own, ["principalArn"], principalArn),
      type: place(own, ["type"], type),
      username: username === undefined ? undefined : place(own, ["username"], username),
      groups: placeEach(own, ["kubernetesGroups"], kubernetesGroups),
      policies: place(own, ["policies"], arns),
    };
  });
}

const ARN_USES = new Map<string, ArnUse["use"]>([
  ["admins", "principal"],
  ["principalArn", "principal"],
  ["arn", "access-policy"],
  ["kmsKeyArn", "key"],
  ["roleArn", "other"],
  ["iamPolicies", "other"],
  ["nodeIamPolicies", "other"],
]);

/** Their contents are the user's own text. */
const FREE_KEYS = ["apps", "configuration", "labels", "tags"];

function listArns(cluster: Written, value: unknown, path: KeyPath, key = ""): ArnUse[] {
  const use = ARN_USES.get(key);
  if (typeof value === "string") return use ? [{ ...place(cluster, path, value), use }] : [];
  if (Array.isArray(value)) return value.flatMap((item, index) => listArns(cluster, item, [...path, index], key));
  if (!isRecord(value) || FREE_KEYS.includes(key)) return [];
  return Object.entries(value).flatMap(([name, item]) => listArns(cluster, item, [...path, name], name));
}

function listRoles(cluster: Written, terraform: Terraform): DescribedRole[] {
  const describe = (name: string, entry?: KeyPath): DescribedRole => ({
    ...place(cluster, entry ?? ["name"], name),
    isPrefix: false,
    followsCluster: !entry,
  });
  return [
    describe(terraform.roleName),
    ...(cluster.karpenter ? [describe(cluster.karpenter.nodeRole)] : []),
    ...cluster.nodeGroups.map(({ name, roleName }) => describe(roleName, ["nodeGroups", name])),
    ...terraform.roles.filter(({ roleArn }) => !roleArn).map(({ roleName, entry }) => describe(roleName, entry)),
  ];
}

function describeAddons(cluster: Written, terraform: Terraform | undefined): DescribedAddons {
  if (!terraform) return { versions: [], missing: [], podIdentityUsers: [] };
  const { addons, roles } = terraform;
  const missing = [...DEFAULT_ADDONS.keys()].filter((name) => !addons.some((addon) => addon.name === name));
  return {
    versions: addons.map(({ name, version }) => ({ ...place(cluster, ["addons", name, "version"], version), name })),
    missing: missing.map((name) => place(cluster, ["addons", name], name)),
    podIdentityUsers: roles.filter(({ kind }) => kind === "pod-identity").map(({ requester }) => requester),
  };
}

function describeTags(owner: Written | NodeSet, subject: string, own: object = {}): DescribedTags {
  return {
    subject,
    holder: "kind" in owner ? "nodes" : "cluster",
    keys: Object.keys(own).map((key) => place(owner, ["tags", key], key)),
    count: place(owner, ["tags"], Object.keys(owner.tags).length),
  };
}

export function describeFoundation(resolved: Infrastructure, settings: ClusterSettings): DescribedFoundation {
  const cluster = { ...resolved, settings };
  const { key, name, region, terraform } = cluster;
  const subject = `cluster "${key}"`;
  const tagged = listNodeSets(cluster).filter(([set]) => set.kind === "nodePool" || set.owned);
  const associated = terraform?.roles.filter(({ boundBy }) => boundBy === "association") ?? [];
  return {
    subject,
    name: place(cluster, ["name"], name),
    namesSecurityGroups: terraform !== undefined,
    region: region || undefined,
    zones: listZones(cluster),
    network: terraform && describeNetwork(cluster, terraform),
    accessEntries: terraform ? listAccessEntries(cluster, terraform) : [],
    arns: terraform ? listArns(cluster, settings, []) : [],
    roles: terraform ? listRoles(cluster, terraform) : [],
    associations: associated.map(({ namespace, serviceAccount, requester, entry = ["apps", requester] }) => ({
      namespace,
      serviceAccount,
      at: () => cluster.at(entry),
    })),
    addons: describeAddons(cluster, terraform),
    tags: [
      describeTags(cluster, subject, settings.tags),
      ...tagged.map(([set, own]) => describeTags(set, describeNodeSet(set), own.tags)),
    ],
  };
}
