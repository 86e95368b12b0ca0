import type { FluxObject } from "../../repository/flux/model";
import { readSwitch } from "../../repository/flux/object";
import { dig } from "../../base/data";

export const canBePruned = (object: FluxObject): boolean =>
  readSwitch(object, "prune") !== "disabled" && dig(object.owner.object?.value, "spec", "prune") !== false;
