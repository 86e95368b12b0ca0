// The EKS add-ons in a cluster's Terraform.
import type { Position } from "../../base/located";
import { memoizeWeakly } from "../../base/once";
import type { Truth } from "../../model/cluster/truth";
import { isUnknown, textOf, type ClusterTerraform, type Instance } from "../terraform";
import { narrowInputs } from "./terraform-access";
import { belongsTo, isVersion21, listKnownItems, listResources, openModule, readSwitch } from "./terraform-module";
import type { Inputs } from "./terraform-module";

export interface WrittenAddon extends Inputs {
  /** Undefined when only a plan can tell it. */
  name: string | undefined;
  /** The block that it is written in. */
  call: Instance;
  /** The EKS module creates it, rather than another module or a resource. */
  inModule: boolean;
}

export interface AddonReading {
  addons: WrittenAddon[];
  /** The Terraform may have others. */
  mayHaveMore: boolean;
  /** EKS installs a CNI, kube-proxy and CoreDNS by itself. */
  isBootstrapped: Truth;
  at: Position;
}

/** The input under which the blueprints' add-ons module takes them. */
const BLUEPRINT_INPUT = "eks_addons";

function listInMap(inputs: Inputs, input: string, call: Instance, inModule: boolean): WrittenAddon[] {
  return listKnownItems(inputs.get(input)).map(([key, addon]) => {
    const own = narrowInputs(inputs, input, key);
    return { ...own, name: isUnknown(addon) ? String(key) : textOf(own.get("name") ?? key), call, inModule };
  });
}

export const readAddons = memoizeWeakly((terraform: ClusterTerraform): AddonReading => {
  const eks = openModule(terraform.eks);
  const modules = terraform.root.instances.filter(
    (one) => one.source?.includes("addon") && belongsTo(terraform, one) !== false,
  );
  const resources = listResources(terraform, "aws_eks_addon").filter((one) => belongsTo(terraform, one) !== false);
  const addons = [
    ...listInMap(eks, "addons", eks.call, true),
    ...modules.flatMap((module) => listInMap(module, BLUEPRINT_INPUT, module, false)),
    ...resources.map((call) => ({ ...call, name: textOf(call.get("addon_name")), call, inModule: false })),
  ];
  const isUnread = (module: Instance): boolean =>
    !module.source?.includes("eks-blueprints-addon") || isUnknown(module.get(BLUEPRINT_INPUT));
  return {
    addons,
    mayHaveMore:
      isUnknown(eks.get("addons")) ||
      modules.some(isUnread) ||
      addons.some(({ name }) => name === undefined) ||
      terraform.root.problems.length > 0,
    isBootstrapped: !isVersion21(eks) && readSwitch(eks, "bootstrap_self_managed_addons", true),
    at: eks.at("addons"),
  };
});

export const findAddon = (terraform: ClusterTerraform | undefined, name: string): WrittenAddon | undefined =>
  terraform && readAddons(terraform).addons.find((addon) => addon.name === name);

/** Undefined when the cluster may have others than those that were read. */
export function listAddonNames(terraform: ClusterTerraform | undefined): string[] | undefined {
  const reading = terraform && readAddons(terraform);
  return reading && !reading.mayHaveMore ? reading.addons.flatMap(({ name }) => name ?? []) : undefined;
}
