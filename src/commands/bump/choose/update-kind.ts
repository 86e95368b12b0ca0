import type { Version } from "../../../base/versions";
import type { PinType } from "../../../repository/pins/pin";

export type UpdateKind = "patch" | "minor" | "major" | "ami";

export function stepBetween(from: Version, to: Version, type: PinType): UpdateKind {
  if (type === "ami") return "ami";
  return from.order.major !== to.order.major ? "major" : from.order.minor !== to.order.minor ? "minor" : "patch";
}

const STEPS: UpdateKind[] = ["patch", "minor", "ami", "major"];

export function largestStep(kinds: UpdateKind[]): UpdateKind {
  return STEPS.findLast((step) => kinds.includes(step)) ?? "patch";
}
