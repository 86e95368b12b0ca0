// What a node offers of each resource: its type's, and what the cluster adds to that.
import { distance } from "fastest-levenshtein";
import { boundAllocatable, estimateAllocatable, maySetAtBoot } from "../../model/cluster/allocatable";
import type { NodeSetup } from "../../model/cluster/node-set";
import { ANY_AMOUNT, GIB, isHugePages, MIB, NONE, subtractAmounts, type Amount } from "../../model/cluster/quantity";
import type { Truth } from "../../model/cluster/truth";
import { ACCELERATOR_RESOURCES } from "../../model/facts/accelerators";
import { familyTraits, instanceType } from "../../model/facts/instance-types";
import { DEVICE_RESOURCES } from "../../model/facts/labels";
import type { GpuSharing } from "./gpu-sharing";
import type { Requests } from "./requests";

/** Karpenter decides by what it expects of a node, and the scheduler by what a running one reports. */
export type View = "launch" | "running";

/** What else in a cluster may give resources to its nodes. */
export interface Suppliers {
  /** A daemon may set huge pages aside. */
  setsHugePages: boolean;
  /** A device plugin that we do not know, or a part that we did not read, may offer anything. */
  offersMore: boolean;
}

/** Plain data, so that the clusters of a fleet share what is worked out from it. */
export interface OfferFacts {
  view: View;
  setup: NodeSetup;
  suppliers: Suppliers;
  sharing: GpuSharing;
  /** Whether EFA interfaces are attached. */
  efa: Truth;
  /** What NodeOverlays say that the node has. */
  overlaid: Requests;
}

const BUILT_IN = ["cpu", "memory", "ephemeral-storage", "pods"];

export const KNOWN_RESOURCES = [
  ...BUILT_IN,
  ...ACCELERATOR_RESOURCES.keys(),
  `${DEVICE_RESOURCES.nvidia}.shared`,
  DEVICE_RESOURCES.efa,
  "vpc.amazonaws.com/pod-eni",
  "vpc.amazonaws.com/PrivateIPv4Address",
  "hugepages-2Mi",
  "hugepages-1Gi",
];

/** No device plugin would take a name without a domain, or one that is a slip away from a well-known one. */
export const isMisspelt = (resource: string): boolean =>
  !KNOWN_RESOURCES.includes(resource) &&
  !isHugePages(resource) &&
  // Plugins for virtual and passed-through GPUs use these names.
  !/\/[vp]gpu$/.test(resource) &&
  (!resource.includes("/") || KNOWN_RESOURCES.some((known) => distance(known, resource) <= 2));

/** On a type that we do not know, requests of a controller's size are not judged. */
const SMALL_REQUESTS: Record<string, number> = { cpu: 2000, memory: 4 * GIB, "ephemeral-storage": 10 * GIB, pods: 110 };

/** The EFA driver of Amazon Linux sets at least this much aside, in pages of 2 MiB. */
const EFA_HUGE_PAGES = 10_256 * MIB;

function offerOnUnknownType(name: string | undefined, { efa }: OfferFacts, resource: string): Amount {
  if (BUILT_IN.includes(resource)) return { least: SMALL_REQUESTS[resource] ?? 0, most: Infinity };
  const device = ACCELERATOR_RESOURCES.get(resource);
  const has = device ? name && familyTraits(name).device === device : resource === DEVICE_RESOURCES.efa && efa;
  if (has === false) return resource.startsWith("vpc.") && resource !== DEVICE_RESOURCES.efa ? ANY_AMOUNT : NONE;
  return { least: has ? 1 : 0, most: Infinity };
}

function findHugePages({ setup, suppliers, efa }: OfferFacts, resource: string): Amount {
  if (suppliers.setsHugePages || maySetAtBoot(setup, /huge.?pages/i)) return ANY_AMOUNT;
  // A pool whose class lists no interface gives EFA, and so these pages, only to a node that was started for it.
  if (resource !== "hugepages-2Mi" || efa === false || (!efa && setup.kubelet)) return NONE;
  return { least: efa && setup.amiFamily !== "bottlerocket" ? EFA_HUGE_PAGES : 0, most: Infinity };
}

function offerGpus(name: string | undefined, facts: OfferFacts, resource: string): Amount {
  const { setup, sharing } = facts;
  const type = instanceType(name ?? "");
  const { nvidia } = DEVICE_RESOURCES;
  const { least, most } = type ? boundAllocatable(type, setup, nvidia) : offerOnUnknownType(name, facts, nvidia);
  if (most === 0) return NONE;
  if (sharing === "unknown" || /time-slicing|\b(mig|mps)\b/i.test(setup.startup ?? "")) {
    return { least: resource === nvidia ? least : 0, most: Infinity };
  }
  return resource === sharing.resource ? { least: least * sharing.replicas, most: most * sharing.replicas } : NONE;
}

function offerWhileRunning(name: string | undefined, facts: OfferFacts, resource: string): Amount {
  const { setup, suppliers, efa } = facts;
  if (isHugePages(resource)) return findHugePages(facts, resource);
  const type = instanceType(name ?? "");
  const own = type ? boundAllocatable(type, setup, resource) : offerOnUnknownType(name, facts, resource);
  const device = name && familyTraits(name).device;
  if (resource === DEVICE_RESOURCES.efa && !efa) return efa === false ? NONE : { ...own, least: 0 };
  if (resource === "memory" && efa && type)
    return { ...own, least: Math.max(own.least - EFA_HUGE_PAGES, own.least / 2) };
  if (isMisspelt(resource)) return NONE;
  if (resource.startsWith("nvidia.com/")) return offerGpus(name, facts, resource);
  // Older releases of Neuron's plugin have further names for its devices.
  if (/^aws\.amazon\.com\/neuron./.test(resource) && own.most === 0) return device === "neuron" ? ANY_AMOUNT : NONE;
  return suppliers.offersMore && !KNOWN_RESOURCES.includes(resource) ? ANY_AMOUNT : own;
}

/** What a node of this type, or of an unknown one, can allocate. */
export function findOffer(name: string | undefined, facts: OfferFacts, resource: string): Amount {
  const { view, setup, overlaid } = facts;
  const added = Object.hasOwn(overlaid, resource) ? overlaid[resource] : undefined;
  if (view === "running") {
    const own = offerWhileRunning(name, facts, resource);
    return added ? { ...own, most: Math.max(own.most, added.most) } : own;
  }
  const type = instanceType(name ?? "");
  const own = type ? estimateAllocatable(type, setup, resource) : offerOnUnknownType(name, facts, resource);
  // An overlay that surely applies replaces the type's own amount.
  if (added?.least) return added;
  if (added) return { least: Math.min(own.least, added.most), most: Math.max(own.most, added.most) };
  const pages = Object.entries(overlaid).flatMap(([key, amount]) => (isHugePages(key) ? amount : []));
  return resource === "memory" && type ? subtractAmounts(own, ...pages) : own;
}
