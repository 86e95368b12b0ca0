import type { Version } from "../../../base/versions";
import type { PinType } from "../../../repository/pins/pin";
import { DATASOURCES, OWN_KINDS, type UpdateKind } from "./datasources";

export type { UpdateKind };

export function stepBetween(from: Version, to: Version, type: PinType): UpdateKind {
  const { ownKind } = DATASOURCES[type];
  if (ownKind) return ownKind;
  return from.order.major !== to.order.major ? "major" : from.order.minor !== to.order.minor ? "minor" : "patch";
}

const STEPS: UpdateKind[] = ["patch", "minor", ...OWN_KINDS, "major"];

export function largestStep(kinds: UpdateKind[]): UpdateKind {
  return STEPS.findLast((step) => kinds.includes(step)) ?? "patch";
}
