import { allInstanceTypes } from "../../model/facts/instance-types";
import { CAPACITY_TYPE_LABEL, DEVICE_LABELS, INSTANCE_TYPE_LABEL, NODE_POOL_LABEL } from "../../model/facts/labels";
import type { KubeObject } from "../../repository/flux/model";
import type { Position } from "../../base/located";
import { dig, listAt, mapAt, textAt, unique } from "../../base/data";
import { bringsNvidiaPlugin, imageOf, KARPENTER_PREFIX, karpenterLabels, kubeletLabels, nodeOf } from "./labels";
import type { Image, Labels } from "./labels";
import { meets } from "./match";
import { all, SOME_VALUE, type Label, type NodeSet, type Truth } from "./model";
import { requirementOf, scalarText, type Requirement } from "./pod";

export const isNodePool = ({ apiVersion, kind }: KubeObject): boolean =>
  kind === "NodePool" && apiVersion.startsWith("karpenter.sh/");

export const isNodeClass = ({ apiVersion, kind }: KubeObject): boolean =>
  kind === "EC2NodeClass" && apiVersion.startsWith(KARPENTER_PREFIX);

export function nodeClassOf(pool: KubeObject, objects: KubeObject[]): KubeObject | undefined {
  const name = textAt(pool.value, "spec", "template", "spec", "nodeClassRef", "name");
  return objects.find((object) => isNodeClass(object) && object.name === name);
}

function classImage(spec: unknown, kubernetes: string | undefined): Image {
  const alias = listAt(spec, "amiSelectorTerms").flatMap((term) => textAt(term, "alias") ?? [])[0];
  return imageOf(alias ?? textAt(spec, "amiFamily"), alias?.split("@")[1], kubernetes);
}

const followsFromType = (key: string): boolean =>
  key.startsWith(`${KARPENTER_PREFIX}instance-`) ||
  /^(beta\.|node\.)?kubernetes\.io\/(arch|os|instance-type)$/.test(key);

const asksForTypes = ({ key, operator }: Requirement): boolean =>
  /instance-(type|family|category|gpu-.*|accelerator-.*)$/.test(key) && !["NotIn", "DoesNotExist"].includes(operator);

/** The values that a pool's requirements leave for a label, when they list any. */
function allowed(requirements: Requirement[], key: string): string[] | undefined {
  const own = requirements.filter((one) => one.key === key);
  const listed = own.find(({ operator }) => operator === "In")?.values;
  return listed?.filter((value) => own.every((one) => meets(one, value) !== false));
}

export function poolOf(
  pool: KubeObject,
  at: Position,
  nodeClass: KubeObject | undefined,
  kubernetes: string | undefined,
): NodeSet {
  const template = dig(pool.value, "spec", "template");
  const spec = dig(nodeClass?.value, "spec");
  const image = classImage(spec, kubernetes);
  const requirements = listAt(template, "spec", "requirements").map(requirementOf);
  const choices = new Map<string, string[]>();
  const own: Labels = new Map<string, Label>([
    [NODE_POOL_LABEL, pool.name],
    [CAPACITY_TYPE_LABEL, SOME_VALUE],
    ["karpenter.sh/registered", "true"],
    ["karpenter.sh/initialized", "true"],
    [`${KARPENTER_PREFIX}ec2nodeclass`, nodeClass?.name ?? SOME_VALUE],
  ]);
  for (const { key, operator } of requirements.filter(({ key }) => !followsFromType(key))) {
    const values = allowed(requirements, key);
    if (values) choices.set(key, values);
    if (operator !== "DoesNotExist") own.set(key, values?.length === 1 ? values[0] : SOME_VALUE);
  }
  for (const [key, value] of Object.entries(mapAt(template, "metadata", "labels"))) own.set(key, scalarText(value));

  // Without listed interfaces a node gets EFA only for a pod that requests it, which is what the label announces.
  const interfaces = listAt(spec, "networkInterfaces").map((entry) => textAt(entry, "interfaceType"));
  const efa: Truth = interfaces.includes("efa-only") || own.get(DEVICE_LABELS.efa) === "true" || (nodeClass && false);
  const labelsAtBoot = /node-labels/.test(textAt(spec, "userData") ?? "");
  const open = (key: string): boolean => labelsAtBoot || /^(karpenter\.k8s\.aws|node\.k8s\.aws)\//.test(key);
  const autoMode = textAt(template, "spec", "nodeClassRef", "group") === "eks.amazonaws.com";
  const types = allowed(requirements, INSTANCE_TYPE_LABEL) ?? launchableTypes();
  const fromType = requirements.filter(({ key }) => followsFromType(key));
  const candidate = (type: string | undefined): NodeSet["nodes"] => {
    const labels = new Map([...kubeletLabels(type, image), ...karpenterLabels(type), ...own]);
    const node = nodeOf(type, labels, autoMode ? undefined : efa, autoMode ? () => true : open);
    const possible = all(fromType.map((one) => meets(one, node.label(one.key))));
    return possible === false ? [] : [{ ...node, certain: possible === true }];
  };
  const nodes = autoMode ? [] : unique(types).flatMap((type) => (type.includes("${") ? [] : candidate(type)));
  return {
    ...{ kind: "nodePool", name: pool.name, at, choices, desiredSize: undefined, maxSize: undefined },
    // The requirements may describe a type that is newer than our table.
    nodes: nodes.length > 0 ? nodes : candidate(undefined),
    // Startup taints are left out: something removes them.
    taints: listAt(template, "spec", "taints").map((taint) => {
      const [key = "", value = "", effect = ""] = ["key", "value", "effect"].map((one) => scalarText(dig(taint, one)));
      return { key, value, effect };
    }),
    builtInNvidiaPlugin: bringsNvidiaPlugin(image),
    incidentalAccelerators: !requirements.some(asksForTypes),
  };
}

function launchableTypes(): string[] {
  return allInstanceTypes().flatMap(({ name, architecture }) => (/^(amd|arm)64$/.test(architecture) ? name : []));
}
