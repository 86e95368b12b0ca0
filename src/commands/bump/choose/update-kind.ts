import type { Version } from "../../../base/versions";
import type { SourceType } from "../../../repository/pins/pin";
import type { UpdateKind } from "./datasource";
import { DATASOURCES, OWN_KINDS } from "./datasources";

export type { UpdateKind };

export function stepBetween(from: Version, to: Version, type: SourceType): UpdateKind {
  const { ownKind } = DATASOURCES[type];
  if (ownKind) return ownKind;
  return from.order.major !== to.order.major ? "major" : from.order.minor !== to.order.minor ? "minor" : "patch";
}

const STEPS: UpdateKind[] = ["patch", "minor", ...OWN_KINDS, "major"];

export function largestStep(kinds: UpdateKind[]): UpdateKind {
  return STEPS.findLast((step) => kinds.includes(step)) ?? "patch";
}
