// The other pins that an update needs, without which `check` would refuse it.
import { isBefore } from "../../base/versions";
import { unmetIamNeeds } from "../../model/facts/karpenter";
import type { Inventory } from "../../repository/pins";
import { placeOf, type Pin, type PinPlace } from "../../repository/pins/pin";
import { isKarpenter, KARPENTER } from "./choose/karpenter";
import type { PinUpdate, Prerequisite } from "./plan";

/** Karpenter's controller takes its IAM permissions from the module in its own cluster's Terraform. */
export async function listPrerequisites(pins: Pin[], to: string, inventory: Inventory): Promise<Prerequisite[]> {
  const controllers = pins.filter((pin) => isKarpenter(pin) && pin.name === KARPENTER);
  if (controllers.length === 0) return [];
  const searches = await Promise.all(inventory.listClusters(controllers).map((cluster) => cluster.terraform()));
  const folders = new Set(searches.map(({ found }) => found?.root.folder));
  return inventory.pins
    .filter(({ submodule, roots }) => submodule === "modules/karpenter" && roots.some((root) => folders.has(root)))
    .flatMap((module) =>
      unmetIamNeeds(to, module.version.text)
        .filter(({ when }) => when === "always")
        .map((need) => ({ ...placeOf(module), version: need.module })),
    );
}

/** Leaves out each pin that needs another to move further than it does among these. */
export function withoutUnmet(pins: PinUpdate[]): PinUpdate[] {
  const identify = ({ file, line }: PinPlace): string => `${file}:${line}`;
  const targets = new Map(pins.map((pin) => [identify(pin), pin.to]));
  return pins.filter(({ needs = [] }) =>
    needs.every((need) => !isBefore(targets.get(identify(need)) ?? "0", need.version)),
  );
}
