// Reads what bears on the room of a cluster's nodes: daemons, add-ons, overlays and Karpenter's settings.
import { dig, listAt, mapAt, textAt, type DataMap } from "../../base/data";
import { MIB, parseAmount } from "../../model/cluster/quantity";
import { findAddon } from "../../repository/cluster/terraform-addons";
import type { KubeObject, Release } from "../../repository/flux/model";
import type { ClusterTerraform } from "../../repository/terraform";
import { readGpuSharing } from "./gpu-sharing";
import type { Suppliers } from "./offers";
import { requirementOf } from "./pod";
import type { Requests } from "./requests";
import type { ClusterSupply, Overlay } from "./sizing";
import type { Workload } from "./workloads";

/** What an add-on's daemon requests by default, in millicores and MiB. Every cluster is taken to have the first two. */
const ADDON_DAEMONS: [name: string, cpu: number, memory: number][] = [
  ["vpc-cni", 50, 0],
  ["kube-proxy", 100, 0],
  ["eks-pod-identity-agent", 0, 0],
  ["aws-ebs-csi-driver", 30, 120],
];

/** Their requests change with their versions and are not in the repository, so they only widen the margin. */
function boundAddons(terraform: ClusterTerraform | undefined): Requests {
  const isInstalled = (name: string): boolean => findAddon(terraform, name) !== undefined;
  const daemons = ADDON_DAEMONS.filter(([name], index) => index < 2 || isInstalled(name));
  const sum = (column: 1 | 2): number => daemons.reduce((total, row) => total + row[column], 0);
  return {
    cpu: { least: 0, most: sum(1) },
    memory: { least: 0, most: sum(2) * MIB },
    pods: { least: daemons.filter(([name]) => isInstalled(name)).length, most: daemons.length },
  };
}

function readOverlays(objects: KubeObject[]): Overlay[] {
  const weigh = ({ value }: KubeObject): number => Number(dig(value, "spec", "weight")) || 0;
  return objects
    .filter(({ kind, apiVersion }) => kind === "NodeOverlay" && apiVersion.startsWith("karpenter.sh/"))
    .sort((a, b) => weigh(a) - weigh(b))
    .map(({ value }) => ({
      requirements: listAt(value, "spec", "requirements").map(requirementOf),
      capacity: Object.fromEntries(
        Object.entries(mapAt(value, "spec", "capacity")).map(([name, text]) => [
          name,
          parseAmount(name, text) ?? Infinity,
        ]),
      ),
    }));
}

export interface SupplySources {
  objects: KubeObject[];
  releases: Release[];
  workloads: Workload[];
  terraform: ClusterTerraform | undefined;
  /** Karpenter's release, if the repository has it. */
  karpenter: Release | undefined;
  /** Terraform, or a part that we did not read, puts objects on the cluster too. */
  hasOtherInstaller: boolean;
  hasUnreadChart: boolean;
}

function findSuppliers({ objects, releases, workloads, hasOtherInstaller, hasUnreadChart }: SupplySources): Suppliers {
  const others = workloads.filter(({ kind, role }) => kind === "DaemonSet" && !role);
  const texts = others.map(({ template }) => JSON.stringify(template));
  const extendsNodes = ({ kind, value }: KubeObject): boolean =>
    kind === "NodeFeatureRule" && listAt(value, "spec", "rules").some((rule) => dig(rule, "extendedResources"));
  return {
    setsHugePages:
      hasOtherInstaller ||
      releases.some(({ chartName }) => /huge|tun(ed|ing)|sysctl/.test(chartName)) ||
      texts.some((text) => /nr_hugepages/.test(text)),
    offersMore:
      hasOtherInstaller ||
      hasUnreadChart ||
      texts.some((text) => text.includes("device-plugins")) ||
      releases.some(({ chartName }) => /device-plugin.*operator|network-operator|kubevirt|sriov/.test(chartName)) ||
      objects.some(extendsNodes),
  };
}

/** Karpenter takes a setting from its chart's values, or from a variable that those add. */
function readKarpenterSetting(values: DataMap | undefined, key: string, variable: string): unknown {
  const entry = listAt(values, "controller", "env").find((one) => textAt(one, "name") === variable);
  return dig(entry, "value") ?? dig(values, "settings", key);
}

export function readSupply(sources: SupplySources): ClusterSupply {
  const { objects, workloads, terraform, karpenter } = sources;
  const values = karpenter?.values;
  const gates = readKarpenterSetting(values, "featureGates", "FEATURE_GATES");
  const readsOverlays =
    !karpenter || karpenter.partialValues || /nodeOverlay\W+(true|\$)/i.test(JSON.stringify(gates ?? ""));
  const overhead = Number(readKarpenterSetting(values, "vmMemoryOverheadPercent", "VM_MEMORY_OVERHEAD_PERCENT"));
  return {
    suppliers: findSuppliers(sources),
    findSharing: sources.hasOtherInstaller ? () => "unknown" : readGpuSharing(sources.releases, objects, workloads),
    mayDiscover: (key) =>
      key.includes("feature.") ||
      objects.some(({ kind, value }) => kind === "NodeFeatureRule" && JSON.stringify(value).includes(`"${key}":`)),
    daemons: workloads.filter(({ kind }) => kind === "DaemonSet"),
    addons: boundAddons(terraform),
    overlays: readsOverlays ? readOverlays(objects) : [],
    memoryOverhead: Number.isNaN(overhead) ? undefined : overhead,
    keepsMinValues: (readKarpenterSetting(values, "minValuesPolicy", "MIN_VALUES_POLICY") ?? "Strict") === "Strict",
  };
}
