// What other objects add to a pod before the scheduler sees it, or ask of its node.
import { dig, listAt, mapAt, textAt, unique, type KeyPath } from "../../base/data";
import { exactly, parseAmount } from "../../model/cluster/quantity";
import { HOSTNAME_LABEL, ZONE_LABEL } from "../../model/facts/labels";
import type { ObjectIndex, Placed } from "./objects";
import { listSelected, requirementOf, tolerationOf, type Pod, type Requirement } from "./pod";
import { addRequests, sumRequests, type Requests } from "./requests";
import type { Workload } from "./workloads";

const STORAGE_CLASS = "storage.k8s.io/StorageClass";

/** Marks requirements as coming from a field of another object. */
export function attribute(requirements: Requirement[], object: Placed, path: KeyPath): Requirement[] {
  const name = `\`${path.findLast((key) => typeof key === "string")}\` in ${object.id}`;
  return requirements.map((one) => ({ ...one, origin: { subject: object.id, name, at: object.at(path) } }));
}

/** The EBS driver's own label always has the node's zone. */
const normalizeZone = (one: Requirement): Requirement =>
  one.key === "topology.ebs.csi.aws.com/zone" ? { ...one, key: ZONE_LABEL } : one;

function listClassRequirements(index: ObjectIndex, claim: unknown): Requirement[] {
  const storageClass = index.find(STORAGE_CLASS, textAt(claim, "spec", "storageClassName"));
  const [term, ...others] = listAt(storageClass?.value, "allowedTopologies");
  if (!storageClass || others.length > 0) return [];
  const wanted = listAt(term, "matchLabelExpressions").map((entry) => ({ ...requirementOf(entry), operator: "In" }));
  return attribute(wanted, storageClass, ["allowedTopologies"]);
}

function listClaimRequirements(index: ObjectIndex, claim: unknown): Requirement[] {
  const name = textAt(claim, "spec", "volumeName");
  if (name === undefined) return listClassRequirements(index, claim);
  const volume = index.find("/PersistentVolume", name);
  const [term, ...others] = listAt(volume?.value, "spec", "nodeAffinity", "required", "nodeSelectorTerms");
  if (!volume || others.length > 0) return [];
  return attribute(listAt(term, "matchExpressions").map(requirementOf), volume, ["spec", "nodeAffinity"]);
}

function listClaims({ object, template }: Workload, index: ObjectIndex): unknown[] {
  const claims = listAt(template, "spec", "volumes").map((volume) => {
    const name = textAt(volume, "persistentVolumeClaim", "claimName");
    const claim = name === undefined ? undefined : index.find("/PersistentVolumeClaim", name, object?.namespace);
    return claim?.value ?? dig(volume, "ephemeral", "volumeClaimTemplate");
  });
  return [...claims, ...listAt(object?.value, "spec", "volumeClaimTemplates")].filter(Boolean);
}

/** The CSI drivers that mount a workload's volumes, as far as its claims name them. */
export function listVolumeDrivers(workload: Workload, index: ObjectIndex): string[] {
  const ofClaims = listClaims(workload, index).map(
    (claim) =>
      textAt(index.find("/PersistentVolume", textAt(claim, "spec", "volumeName"))?.value, "spec", "csi", "driver") ??
      textAt(index.find(STORAGE_CLASS, textAt(claim, "spec", "storageClassName"))?.value, "provisioner"),
  );
  const inline = listAt(workload.template, "spec", "volumes").map((volume) => textAt(volume, "csi", "driver"));
  return unique([...ofClaims, ...inline].filter((driver) => driver !== undefined));
}

/** Only the zone is judged, since a driver labels nodes with keys of its own. */
function listVolumeRequirements(workload: Workload, index: ObjectIndex): Requirement[] {
  return listClaims(workload, index)
    .flatMap((claim) => listClaimRequirements(index, claim))
    .map(normalizeZone)
    .filter(({ key }) => key === ZONE_LABEL);
}

/** A node that lacks a label which the pod must spread over cannot take it. */
function listSpreadRequirements({ pod, setting }: Workload): Requirement[] {
  return pod.spreadKeys
    .filter((key) => key !== HOSTNAME_LABEL && key !== ZONE_LABEL)
    .map((key) => ({
      key,
      operator: "Exists",
      values: [],
      origin: { ...setting("topologySpreadConstraints"), subject: "its topology spread" },
    }));
}

/** A LimitRange gives each container the requests that it does not state. */
function applyLimitRange({ object, template, pod }: Workload, index: ObjectIndex): Requests {
  const range = index.list("/LimitRange").filter(({ namespace }) => namespace === object?.namespace);
  const limit = range
    .flatMap(({ value }) => listAt(value, "spec", "limits"))
    .find((one) => textAt(one, "type") === "Container");
  if (!limit || range.length > 1) return pod.requests;
  const defaults = Object.entries({
    ...mapAt(limit, "max"),
    ...mapAt(limit, "default"),
    ...mapAt(limit, "defaultRequest"),
  });
  const fill = (container: unknown): unknown => {
    const stated = { ...mapAt(container, "resources", "limits"), ...mapAt(container, "resources", "requests") };
    return { ...mapAt(container), resources: { requests: { ...Object.fromEntries(defaults), ...stated } } };
  };
  const spec = mapAt(template, "spec");
  const [containers, initContainers] = ["containers", "initContainers"].map((key) => listAt(spec, key).map(fill));
  return sumRequests({ ...spec, containers, initContainers });
}

function applyRuntimeClass(pod: Pod, { template }: Workload, index: ObjectIndex): Pod {
  const name = textAt(template, "spec", "runtimeClassName");
  const found = index.find("node.k8s.io/RuntimeClass", name);
  // The class that NVIDIA's operator makes says nothing of nodes, but any other that we lack may.
  if (!found) return name === undefined || name === "nvidia" ? pod : { ...pod, mayTolerateMore: true };
  const selector = ["scheduling", "nodeSelector"];
  const fixed = dig(template, "spec", "overhead") === undefined ? mapAt(found.value, "overhead", "podFixed") : {};
  const overhead = Object.entries(fixed).map(
    ([resource, text]) => [resource, exactly(parseAmount(resource, text) ?? 0)] as const,
  );
  return {
    ...pod,
    selector: [...pod.selector, ...attribute(listSelected(mapAt(found.value, ...selector)), found, selector)],
    tolerations: [...pod.tolerations, ...listAt(found.value, "scheduling", "tolerations").map(tolerationOf)],
    requests: addRequests(pod.requests, Object.fromEntries(overhead)),
  };
}

const MUTATING_KINDS = [
  "kyverno.io/ClusterPolicy",
  "kyverno.io/Policy",
  "policies.kyverno.io/MutatingPolicy",
  "mutations.gatekeeper.sh/Assign",
  "mutations.gatekeeper.sh/ModifySet",
  "admissionregistration.k8s.io/MutatingAdmissionPolicy",
];

/** Gives a function that returns a workload with its pod as it is admitted. A DaemonSet picks its nodes before that. */
export function openAdmission(index: ObjectIndex): (workload: Workload) => Workload {
  const policies = MUTATING_KINDS.flatMap((kind) => index.list(kind));
  const mayTolerate = policies.some(({ value }) => JSON.stringify(value).includes("tolerations"));
  return (workload) => {
    if (workload.kind === "DaemonSet" || !workload.object) return workload;
    const { pod } = workload;
    const admitted = {
      ...pod,
      mayTolerateMore: pod.mayTolerateMore || (mayTolerate && !workload.role),
      selector: [...pod.selector, ...listSpreadRequirements(workload), ...listVolumeRequirements(workload, index)],
      requests: applyLimitRange(workload, index),
    };
    return { ...workload, pod: applyRuntimeClass(admitted, workload, index) };
  };
}
