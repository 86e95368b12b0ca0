// EKS as a store of documents. moto has no add-ons, access entries or Pod Identity, and drops fields of the rest.
import { randomUUID } from "node:crypto";
import { ACCOUNT, AwsError, type AwsClient, type AwsData } from "./client";
import type { Reservation } from "./ec2";
import { readLaunchTemplate, readSubnet } from "./read";

/** For each collection's path: the field that wraps one document, the field that wraps a list, and a document's key. */
const COLLECTIONS: Record<string, [one: string, many: string, key: string]> = {
  clusters: ["cluster", "clusters", "name"],
  "node-groups": ["nodegroup", "nodegroups", "nodegroupName"],
  addons: ["addon", "addons", "addonName"],
  "access-entries": ["accessEntry", "accessEntries", "principalArn"],
  "access-policies": ["associatedAccessPolicy", "associatedAccessPolicies", "policyArn"],
  "pod-identity-associations": ["association", "associations", "associationId"],
};
const ADDON_VERSION = "v1.0.0-eksbuild.1";

export function createEks(moto: AwsClient, issuer: string, reservations: Reservation[]) {
  const documents = new Map<string, AwsData>();
  const makeArn = (path: string) => `arn:aws:eks:${moto.region}:${ACCOUNT}:${path}`;
  const find = (path: string) => {
    if (!documents.has(path)) throw new AwsError("ResourceNotFoundException", `${path} does not exist`, 404);
    return documents.get(path);
  };
  const listBelow = (path: string) => [...documents.keys()].filter((key) => key.startsWith(`${path}/`));

  async function completeCluster({ name, resourcesVpcConfig, kubernetesNetworkConfig }: AwsData) {
    const { vpcId } = await readSubnet(moto, resourcesVpcConfig.subnetIds[0]);
    const group = { GroupName: `eks-cluster-sg-${name}`, GroupDescription: "Made by EKS", VpcId: vpcId };
    const { groupId } = await moto.ec2("CreateSecurityGroup", group);
    return {
      arn: makeArn(`cluster/${name}`),
      endpoint: `https://${name}.eks.invalid`,
      platformVersion: "eks.1",
      certificateAuthority: { data: btoa("certificate") },
      identity: { oidc: { issuer } },
      resourcesVpcConfig: { ...resourcesVpcConfig, vpcId, clusterSecurityGroupId: groupId },
      kubernetesNetworkConfig: { ipFamily: "ipv4", serviceIpv4Cidr: "172.20.0.0/16", ...kubernetesNetworkConfig },
    };
  }

  async function completeNodeGroup(group: AwsData, cluster: string) {
    const { id, version } = group.launchTemplate ?? {};
    const template = id ? await readLaunchTemplate(moto, { LaunchTemplateId: id }, version) : {};
    const reserved = template.capacityReservationSpecification?.capacityReservationTarget?.capacityReservationId;
    const { availabilityZone } = await readSubnet(moto, group.subnets[0]);
    const fits = ({ id, type, zone }: Reservation) =>
      id === reserved && zone === availabilityZone && type === (template.instanceType ?? group.instanceTypes[0]);
    if (reserved && !reservations.some(fits)) {
      throw new AwsError("InvalidParameterException", `${reserved} does not hold this type in ${availabilityZone}`);
    }
    const kubernetes = group.version ?? find(`/clusters/${cluster}`).version;
    return {
      nodegroupArn: makeArn(`nodegroup/${cluster}/${group.nodegroupName}/${randomUUID()}`),
      version: kubernetes,
      releaseVersion: group.releaseVersion ?? `${kubernetes}.0-20260101`,
      resources: { autoScalingGroups: [{ name: `eks-${group.nodegroupName}` }] },
    };
  }

  function completeAssociation(cluster: string) {
    const associationId = `a-${randomUUID().slice(-12)}`;
    return { associationId, associationArn: makeArn(`podidentityassociation/${cluster}/${associationId}`) };
  }

  async function completeAddon({ addonName, addonVersion, podIdentityAssociations = [] }: AwsData, cluster: string) {
    const addonArn = makeArn(`addon/${cluster}/${addonName}/${randomUUID()}`);
    const owned = podIdentityAssociations.map(async (association: AwsData) => {
      const body = { ...association, namespace: "kube-system", ownerArn: addonArn };
      return (await create(`/clusters/${cluster}/pod-identity-associations`, body)).associationArn;
    });
    return { addonArn, addonVersion: addonVersion ?? ADDON_VERSION, podIdentityAssociations: await Promise.all(owned) };
  }

  /** The fields that EKS adds to each kind of request. */
  const completions: Record<string, (body: AwsData, cluster: string) => object> = {
    clusters: completeCluster,
    "node-groups": completeNodeGroup,
    addons: completeAddon,
    "pod-identity-associations": (_body, cluster) => completeAssociation(cluster),
    "access-policies": () => ({ associatedAt: Date.now() / 1000 }),
    "access-entries": ({ principalArn, username = principalArn }, cluster) => {
      return { username, accessEntryArn: makeArn(`access-entry/${cluster}/${randomUUID()}`) };
    },
  };

  async function create(path: string, body: AwsData): Promise<AwsData> {
    const [collection, clusterName] = [path.split("/").at(-1)!, path.split("/")[2]!];
    const now = Date.now() / 1000;
    const added = await completions[collection]!(body, clusterName);
    const document = { ...body, clusterName, status: "ACTIVE", createdAt: now, modifiedAt: now, ...added };
    const key = `${path}/${encodeURIComponent(document[COLLECTIONS[collection]![2]])}`;
    if (documents.has(key)) throw new AwsError("ResourceInUseException", `${key} exists already`, 409);
    documents.set(key, document);
    return document;
  }

  async function remove(path: string) {
    const document = find(path);
    if (listBelow(`${path}/node-groups`).length > 0) throw new Error(`${path} still has node groups`);
    const group = document.resourcesVpcConfig?.clusterSecurityGroupId;
    if (group) await moto.ec2("DeleteSecurityGroup", { GroupId: group });
    for (const key of [path, ...listBelow(path)]) documents.delete(key);
    return document;
  }

  /** Labels and taints come as differences, which no scenario sends. */
  function update(path: string, { labels, taints, podIdentityAssociations: _, ...fields }: AwsData) {
    if (labels || taints) throw new Error("The emulator cannot change a group's labels or taints");
    const document = find(path);
    for (const [name, value] of Object.entries<AwsData>(fields)) {
      document[name] = value?.constructor === Object ? { ...document[name], ...value } : value;
    }
  }

  return async function answerEks(method: string, url: URL, body: AwsData): Promise<object> {
    const parts = url.pathname.split("/").map((part) => encodeURIComponent(decodeURIComponent(part)));
    const [path, parent] = [parts.join("/"), parts.slice(0, -1).join("/")];
    const [last, beforeLast] = [parts.at(-1)!, parts.at(-2)!];
    if (path === "/addons/supported-versions") {
      const compatibilities = [{ clusterVersion: url.searchParams.get("kubernetesVersion"), defaultVersion: true }];
      const addonVersions = [{ addonVersion: ADDON_VERSION, compatibilities }];
      return { addons: [{ addonName: url.searchParams.get("addonName"), addonVersions }] };
    }
    if (last.startsWith("update") || beforeLast === "updates") {
      if (method === "POST") update(parent, body);
      return { update: { id: randomUUID(), status: "Successful" } };
    }
    if (COLLECTIONS[last]) {
      const [one, many, key] = COLLECTIONS[last];
      if (method === "POST") return { [one]: await create(path, body) };
      const members = listBelow(path).filter((member) => !member.includes("/", path.length + 1));
      const listsWhole = ["access-policies", "pod-identity-associations"].includes(last);
      return { [many]: members.map(find).map((document) => (listsWhole ? document : document[key])) };
    }
    if (!COLLECTIONS[beforeLast]) throw new Error(`The emulator lacks ${method} ${path}`);
    if (method === "POST") update(path, body);
    return { [COLLECTIONS[beforeLast][0]]: method === "DELETE" ? await remove(path) : find(path) };
  };
}
