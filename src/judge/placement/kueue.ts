// Whether Kueue ever admits a workload, and what its flavors then add to the pods.
import { dig, listAt, mapAt, textAt, textsAt, type KeyPath } from "../../base/data";
import { located, type Located } from "../../base/located";
import { hasVariable, meets, UNDECIDED } from "../../model/cluster/label-match";
import { formatAmount, parseAmount } from "../../model/cluster/quantity";
import { all } from "../../model/cluster/truth";
import { attribute } from "./admission";
import { isTolerated } from "./match";
import { describeTaint } from "./model";
import type { ObjectIndex, Placed } from "./objects";
import { listSelected, readLabelSelector, tolerationOf, type Pod } from "./pod";
import { readRequest } from "./requests";
import type { Workload } from "./workloads";

const GROUP = "kueue.x-k8s.io";
export const [LOCAL_QUEUE, CLUSTER_QUEUE, FLAVOR] = [
  `${GROUP}/LocalQueue`,
  `${GROUP}/ClusterQueue`,
  `${GROUP}/ResourceFlavor`,
];
export const QUEUE_LABEL = `${GROUP}/queue-name`;

export interface Admission {
  /** The forms that the pod may take, one for each choice of flavors. */
  forms: Pod[];
  /** Why Kueue never admits it. */
  refusal?: Located & { isAboutCoverage?: boolean };
}

export function readQueueName({ object, template }: Workload): string | undefined {
  const holders = [object?.value, dig(object?.value, "spec", "jobTemplate"), template];
  return holders.flatMap((holder) => textAt(holder, "metadata", "labels", QUEUE_LABEL) ?? [])[0];
}

export function findClusterQueue(workload: Workload, index: ObjectIndex): Placed | undefined {
  const local = index.find(LOCAL_QUEUE, readQueueName(workload), workload.object?.namespace);
  return local && index.find(CLUSTER_QUEUE, textAt(local.value, "spec", "clusterQueue"));
}

export function applyFlavor(pod: Pod, flavor: Placed): Pod {
  const path = ["spec", "nodeLabels"];
  return {
    ...pod,
    selector: [...pod.selector, ...attribute(listSelected(mapAt(flavor.value, ...path)), flavor, path)],
    tolerations: [...pod.tolerations, ...listAt(flavor.value, "spec", "tolerations").map(tolerationOf)],
  };
}

function refuseNamespace({ object }: Workload, queue: Placed, index: ObjectIndex): Located | undefined {
  const selector = dig(queue.value, "spec", "namespaceSelector");
  const at = queue.at(["spec", "namespaceSelector"]);
  if (selector === undefined || selector === null) {
    const message = `${queue.id} has no namespaceSelector, and so takes work from no namespace`;
    return located(at, message, "Set `namespaceSelector: {}` to take it from all.");
  }
  const namespace = index.find("/Namespace", object?.namespace);
  const answers = readLabelSelector(selector).map((one) => {
    if (one.key === "kubernetes.io/metadata.name") return meets(one, object?.namespace);
    return meets(one, namespace ? textAt(namespace.value, "metadata", "labels", one.key) : UNDECIDED);
  });
  if (all(answers) !== false) return undefined;
  return located(
    at,
    `${queue.id} does not select the namespace ${object?.namespace}`,
    "Label the namespace, or widen `namespaceSelector`.",
  );
}

/** Kueue admits a job whole, and a service's pods one by one or group by group. */
function countAdmitted({ kind, object, replicas, gang }: Workload): number {
  const least = textAt(object?.value, "metadata", "annotations", `${GROUP}/job-min-parallelism`);
  if (least !== undefined) return Number(least) || 1;
  return Math.min(replicas, /^(Deployment|LeaderWorkerSet|Ray\w+)$/.test(kind) ? gang || 1 : replicas);
}

/** The most that a queue can ever use of one flavor's resource. */
function findCeiling(queue: Placed, path: KeyPath, resource: string): number {
  const read = (key: string): number => parseAmount(resource, dig(queue.value, ...path, key)) ?? Infinity;
  const borrows = (dig(queue.value, "spec", "cohortName") ?? dig(queue.value, "spec", "cohort")) !== undefined;
  return read("nominalQuota") + (borrows ? read("borrowingLimit") : 0);
}

/** `path` leads to the flavor's entry in the queue. `parts` are all the workloads of the same object. */
function refuseFlavor(
  workload: Workload,
  parts: Workload[],
  queue: Placed,
  path: KeyPath,
  flavor: Placed,
): Located | undefined {
  const pod = applyFlavor(workload.pod, flavor);
  const taints = listAt(flavor.value, "spec", "nodeTaints").map(tolerationOf);
  const taint = taints.find((one) => isTolerated(pod, one) === false);
  if (taint) {
    const { at, name } = workload.setting("tolerations");
    return located(
      at,
      `it does not tolerate the taint ${describeTaint(taint)} of ${flavor.id}`,
      `Add a toleration to ${name}, or to the flavor.`,
    );
  }
  // Where there is a choice of flavors, each part may get another one.
  const together = listAt(queue.value, ...path.slice(0, -1)).length === 1 ? parts : [workload];
  for (const [index, entry] of listAt(queue.value, ...path, "resources").entries()) {
    const resource = textAt(entry, "name") ?? "";
    const askOf = (part: Workload): number =>
      resource === "pods" ? 1 : readRequest(part.pod.requests, resource).least;
    const asked = together.reduce((sum, part) => sum + countAdmitted(part) * askOf(part), 0);
    const ceiling = findCeiling(queue, [...path, "resources", index], resource);
    if (askOf(workload) === 0 || asked <= ceiling) continue;
    const [wanted, allowed] = [asked, ceiling].map((amount) => formatAmount(resource, amount));
    return located(
      queue.at([...path, "resources", index, "nominalQuota"]),
      `it needs ${wanted} ${resource} at once, and ${queue.id} allows ${allowed} of the flavor ${flavor.name}`,
      `Raise that quota to ${wanted}, or make the workload smaller.`,
    );
  }
  return undefined;
}

export function admitToQueue(workload: Workload, parts: Workload[], index: ObjectIndex): Admission {
  const { pod } = workload;
  // A flavor that we cannot see may add tolerations.
  const untold = [{ ...pod, mayTolerateMore: true }];
  if (readQueueName(workload) === undefined) {
    // Whether a queue of this name takes a workload that names none depends on Kueue's version and settings.
    return { forms: workload.object && index.find(LOCAL_QUEUE, "default", workload.object.namespace) ? untold : [pod] };
  }
  const queue = findClusterQueue(workload, index);
  if (!queue) return { forms: untold };
  const outside = refuseNamespace(workload, queue, index);
  if (outside) return { forms: untold, refusal: outside };

  const asked = Object.entries(pod.requests).flatMap(([resource, { least }]) => (least > 0 ? resource : []));
  const covered = listAt(queue.value, "spec", "resourceGroups").map((group) => textsAt(group, "coveredResources"));
  let forms = [pod];
  for (const [group, resources] of covered.entries()) {
    if (!resources.some((resource) => resource === "pods" || asked.includes(resource))) continue;
    const path = ["spec", "resourceGroups", group, "flavors"];
    const flavors = listAt(queue.value, ...path).map((entry) => index.find(FLAVOR, textAt(entry, "name")));
    if (flavors.length === 0 || !flavors.every((flavor) => flavor !== undefined)) return { forms: untold };
    const refusals = flavors.map((flavor, entry) => refuseFlavor(workload, parts, queue, [...path, entry], flavor));
    const [refusal] = refusals;
    if (refusal && !refusals.includes(undefined)) return { forms: untold, refusal };
    const open = flavors.filter((_, entry) => !refusals[entry]);
    forms = forms.flatMap((form) => open.map((flavor) => applyFlavor(form, flavor)));
  }
  const uncovered = asked.filter((resource) => !covered.flat().includes(resource)).join(" and ");
  if (!uncovered || hasVariable(...covered.flat())) return { forms };
  const message = `it requests ${uncovered}, which ${queue.id} does not cover`;
  const refusal = located(
    queue.at(["spec", "resourceGroups"]),
    message,
    `Add ${uncovered} to \`coveredResources\`, with a quota in each flavor.`,
  );
  return { forms, refusal: { ...refusal, isAboutCoverage: true } };
}
