// The labels that Node Feature Discovery adds. Of all that it can detect, the repository tells only the devices.
import { parse } from "yaml";
import { PCI } from "../../model/facts/labels";
import type { KubeObject } from "../../repository/flux/model";
import { dig, listAt, mapAt, textAt } from "../../base/data";
import { memoize } from "../../base/once";
import { meets, SOME_VALUE, UNDECIDED, type Label } from "../../model/cluster/label-match";
import { agreed, all, any, type Truth } from "../../model/cluster/truth";
import { runsOn, varyLabels } from "./match";
import type { Node, ExpandedSet } from "./model";
import { listRequirements, scalarText } from "./pod";
import type { Workload } from "./workloads";

const PREFIX = "feature.node.kubernetes.io/";

interface PciDevice {
  attached: Truth;
  /** Each field's possible values; undefined for any. */
  fields: Record<string, readonly string[] | undefined>;
}

function pciDevices({ devices }: Node): PciDevice[] {
  const amazon = [PCI.efa.vendor];
  const device = (attached: Truth, vendor: string[], kind: string, ids?: readonly string[]): PciDevice => ({
    attached,
    fields: { vendor, class: [kind], device: ids },
  });
  return [
    device(devices.nvidia, [PCI.nvidia.vendor], "0302"),
    device(devices.efa, amazon, "0200", PCI.efa.devices),
    device(devices.neuron, amazon, "0880", ["7064", "7164", "7264", "7364"]),
    // The network adapter, which every node has.
    device(true, amazon, "0200", ["ec20"]),
  ];
}

/** Whether a node has a PCI device that passes a test, or undefined if one of those that we do not list might. */
function hasPciDevice(node: Node, passes: (field: string, value: Label) => Truth, fields: string[]): Truth {
  const fits = (field: string, values: readonly string[] | undefined): Truth =>
    values ? agreed(values.map((value) => passes(field, value))) : passes(field, SOME_VALUE);
  const matches = pciDevices(node).map((one) => all(fields.map((field) => fits(field, one.fields[field]))));
  const found = any(pciDevices(node).map(({ attached }, index) => all([attached, matches[index]])));
  const asksOnlyFor = (field: string, wanted: string, other: string): boolean =>
    fields.includes(field) && passes(field, wanted) === true && passes(field, other) === false;
  const listed = asksOnlyFor("vendor", PCI.nvidia.vendor, PCI.efa.vendor) || asksOnlyFor("device", "efa0", "ec20");
  const exhaustive = listed || (matches.slice(0, -1).some((match) => match !== false) && fields.includes("device"));
  return found || (exhaustive ? found : undefined);
}

function matchesTerm(node: Node, term: unknown): Truth {
  if (textAt(term, "feature") !== "pci.device" || dig(term, "matchName")) return undefined;
  const expressions = mapAt(term, "matchExpressions");
  const passes = (field: string, value: Label): Truth => {
    const operator = textAt(expressions, field, "op") ?? "";
    const values = listAt(expressions, field, "value").map(scalarText);
    return /^(In|NotIn|Exists)$/.test(operator) ? meets({ key: field, operator, values }, value) : undefined;
  };
  return hasPciDevice(node, passes, Object.keys(expressions));
}

function matchesRule(node: Node, rule: unknown): Truth {
  const features = (holder: unknown): Truth =>
    all(listAt(holder, "matchFeatures").map((term) => matchesTerm(node, term)));
  const alternatives = listAt(rule, "matchAny");
  return all([features(rule), alternatives.length === 0 || any(alternatives.map(features))]);
}

function ruleLabel(node: Node, rule: unknown, key: string): Label {
  const value =
    dig(rule, "labels", key) ?? (key.startsWith(PREFIX) ? dig(rule, "labels", key.slice(PREFIX.length)) : undefined);
  if (value === undefined) return dig(rule, "labelsTemplate") && key.includes(PREFIX) ? UNDECIDED : undefined;
  const matches = matchesRule(node, rule);
  if (!matches) return matches === false ? undefined : UNDECIDED;
  return scalarText(value).startsWith("@") ? SOME_VALUE : scalarText(value);
}

/** The worker's own `pci-<fields>.present` labels. */
function pciLabel(node: Node, config: unknown, key: string): Label {
  const setting = (name: string, fallback: string[]): string[] => {
    const written = listAt(config, "sources", "pci", name).map(scalarText);
    return written.length > 0 ? written : fallback;
  };
  const chosen = setting("deviceLabelFields", ["class", "vendor"]);
  const fields = ["class", "vendor", "device", "subsystem_vendor", "subsystem_device"].filter((one) =>
    chosen.includes(one),
  );
  const wanted = /^pci-(\w+)\.present$/.exec(key.slice(PREFIX.length))?.[1]?.split("_");
  if (!wanted) return UNDECIDED;
  if (wanted.length !== fields.length) return undefined;
  const classes = setting("deviceClassWhitelist", ["03", "0b40", "12"]);
  const passes = (field: string, value: Label): Truth => {
    if (typeof value !== "string") return undefined;
    const listed = field !== "class" || classes.some((prefix) => value.startsWith(prefix));
    return listed && (!fields.includes(field) || wanted[fields.indexOf(field)] === value);
  };
  const found = hasPciDevice(node, passes, [...new Set(["class", ...fields])]);
  return found === undefined ? UNDECIDED : found ? "true" : undefined;
}

/** The labels of the worker's other sources, which start with the source's name. */
function sourceLabel(key: string): Label {
  const name = key.startsWith(PREFIX) ? key.slice(PREFIX.length) : "";
  // NVIDIA's chart also selects Tegra processors by this one.
  if (name === "cpu-model.vendor_id") return ["Intel", "AMD", "ARM"];
  return /^(cpu|custom|kernel|local|memory|network|pci|rdma|storage|system|usb)[-.]/.test(name) ? UNDECIDED : undefined;
}

function workerConfig({ from }: Workload): unknown {
  const texts = (from?.objects ?? []).flatMap(({ value }) => textAt(value, "data", "nfd-worker.conf") ?? []);
  try {
    return parse(texts[0] ?? "", { logLevel: "silent" });
  } catch {
    return undefined;
  }
}

const best = (labels: Label[]): Label =>
  labels.find((label) => label !== undefined && label !== UNDECIDED) ?? labels.find((label) => label !== undefined);

/** `unseen`: something that we did not read may label nodes too. */
export function withDiscoveredLabels(
  sets: ExpandedSet[],
  workloads: Workload[],
  objects: KubeObject[],
  unseen: boolean,
): ExpandedSet[] {
  const rules = objects.flatMap(({ kind, value }) =>
    kind === "NodeFeatureRule" ? listAt(value, "spec", "rules") : [],
  );
  const workers = workloads.flatMap((one) => (one.role === "nfd-worker" ? { ...one, config: workerConfig(one) } : []));
  const gpuLabeller = workloads.some(({ role }) => role === "gpu-labeller");

  function discovered(set: ExpandedSet, node: Node, key: string): Label {
    const fromWorkers = workers.map(({ pod, config, from }): Label => {
      const custom = [...rules, ...listAt(config, "sources", "custom")].map((rule) => ruleLabel(node, rule, key));
      const isPci = key.startsWith(`${PREFIX}pci-`) && from !== undefined;
      const builtIn = isPci ? pciLabel(node, config, key) : sourceLabel(key);
      const label = best([...custom, builtIn]);
      if (label === undefined) return undefined;
      const answers = varyLabels([node], listRequirements(pod), set).map((one) => runsOn(pod, set, one));
      const runs = agreed(answers);
      return runs ? label : runs === false ? undefined : UNDECIDED;
    });
    const fromGpuLabeller = (gpuLabeller || unseen) && key.startsWith("nvidia.com/") && node.devices.nvidia !== false;
    return best([...fromWorkers, fromGpuLabeller || (unseen && key.includes(PREFIX)) ? UNDECIDED : undefined]);
  }

  if (workers.length === 0 && !gpuLabeller && !unseen) return sets;
  const ofWorkers = workers.flatMap(({ pod }) => listRequirements(pod));
  return sets.map((set) => ({
    ...set,
    listNodes: (requirements) =>
      set.listNodes([...requirements, ...ofWorkers]).map((node) => {
        const label = memoize((key): Label => {
          const own = node.label(key);
          return own === undefined || own === UNDECIDED ? best([own, discovered(set, node, key)]) : own;
        });
        return { ...node, label };
      }),
  }));
}
