// Which pins must move together, to one version, in one commit.
import { groupBy, unique } from "../../../base/data";
import { slotId, type Pin } from "../../../repository/pins/pin";
import { compareVersions } from "../../../base/versions";
import { isKarpenter, KARPENTER } from "./karpenter";

export interface PinGroup {
  name: string;
  cluster: string | null;
  pins: Pin[];
  /** The pins on the lowest and the highest version. They differ only when someone moved one alone. */
  oldest: Pin;
  newest: Pin;
}

const EKS_MODULE = ["terraform-aws-modules/eks/aws", "github.com/terraform-aws-modules/terraform-aws-eks"];

/** Pins that share a bond move together. */
function bondsOf(pin: Pin): string[] {
  const bonds = [slotId(pin.slot)];
  if (pin.generated) bonds.push(slotId(pin.generated.slot));
  if (pin.digest) bonds.push(slotId(pin.digest));
  // One root runs one version of a provider.
  if (pin.type === "provider") bonds.push(...pin.roots.map((root) => `${pin.name} in ${root}`));
  if (EKS_MODULE.includes(pin.name) || isKarpenter(pin)) {
    const scopes = pin.cluster === null ? pin.roots : [...pin.roots, `cluster ${pin.cluster}`];
    bonds.push(...scopes.map((scope) => `${pin.source.type} in ${scope}`));
  }
  return bonds;
}

function bonded(pins: Pin[]): Pin[][] {
  const leaders = new Map<string, string>();
  const leaderOf = (bond: string): string => {
    const next = leaders.get(bond);
    return next === undefined ? bond : leaderOf(next);
  };
  for (const pin of pins) {
    const [first = "", ...others] = unique(bondsOf(pin).map(leaderOf)).reverse();
    for (const other of others) leaders.set(other, first);
  }
  return [...groupBy(pins, (pin) => leaderOf(slotId(pin.slot))).values()];
}

/** Where the files do not show that one root applies both Karpenter charts, those left without a partner pair up. */
function paired(groups: Pin[][]): Pin[][] {
  const charts = (pins: Pin[]): number => unique(pins.filter(isKarpenter).map(({ name }) => name)).length;
  const single = groups.filter((pins) => pins[0]?.cluster === null && charts(pins) === 1);
  if (charts(single.flat()) < 2) return groups;
  return [...groups.filter((pins) => !single.includes(pins)), single.flat()];
}

export function describeGroup(pins: Pin[]): PinGroup {
  // What a range gives depends on the day, so the exact pins beside it say where the group stands.
  const exact = pins.filter(({ range }) => !range);
  const standing = exact.length > 0 ? exact : pins;
  const oldest = standing.reduce((a, b) => (compareVersions(b.version, a.version) < 0 ? b : a));
  const newest = standing.reduce((a, b) => (compareVersions(b.version, a.version) > 0 ? b : a));
  const name = pins.some(isKarpenter) ? KARPENTER : (pins[0] ?? oldest).name;
  return { name, cluster: oldest.cluster, pins, oldest, newest };
}

export const groupPins = (all: Pin[]): PinGroup[] => paired(bonded(all)).map(describeGroup);
