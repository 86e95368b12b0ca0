import type { Position } from "../../base/located";
import type { Slot } from "../declared/kustomize/typed";
import type { Pin, PinType, Unmovable } from "./pin";

/** What one place in a manifest pins, or why it pins nothing that we can move. */
export interface Reading {
  type: PinType;
  name: string;
  at: Slot | Position;
  outcome: Unmovable | Pick<Pin, "source" | "version" | "slot" | "range" | "isTag" | "digest" | "exported">;
}
