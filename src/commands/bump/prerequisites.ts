// The other pins that an update needs, without which `check` would refuse it.
import { ceilingOf, isBefore } from "../../base/versions";
import { unmetIamNeeds } from "../../model/facts/karpenter";
import type { Inventory } from "../../repository/pins";
import type { Pin } from "../../repository/pins/pin";
import { eksCalls, newestAllowed } from "../../repository/terraform";
import { isKarpenter, KARPENTER } from "./choose/karpenter";
import type { PinUpdate, Prerequisite } from "./plan";

/** Karpenter's controller takes its IAM permissions from the module in its own cluster's Terraform. */
export async function listPrerequisites(pins: Pin[], to: string, inventory: Inventory): Promise<Prerequisite[]> {
  const controllers = pins.filter((pin) => isKarpenter(pin) && pin.name === KARPENTER);
  if (controllers.length === 0) return [];
  const searches = await Promise.all(inventory.listClusters(controllers).map((cluster) => cluster.terraform()));
  const modules = searches.flatMap(({ found }) => (found ? eksCalls(found.root, "karpenter") : []));
  return modules.flatMap((module) => {
    const newest = newestAllowed(module);
    const { file, line } = module.at(module.get("version") === undefined ? "source" : "version");
    const needs = newest ? unmetIamNeeds(to, newest).filter(({ when }) => when === "always") : [];
    return needs.map((need) => ({ file, line, version: need.module }));
  });
}

/** Leaves out each pin that needs another to move further than it does among these. */
export function withoutUnmet(pins: PinUpdate[]): PinUpdate[] {
  const identify = ({ file, line }: Pick<Prerequisite, "file" | "line">): string => `${file}:${line}`;
  const targets = new Map(pins.map((pin) => [identify(pin), ceilingOf(pin.to)]));
  return pins.filter(({ needs = [] }) =>
    needs.every((need) => !isBefore(targets.get(identify(need)) ?? "0", need.version)),
  );
}
