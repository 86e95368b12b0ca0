import type { Infrastructure } from "../cluster/model";
import type { ConfigLocation } from "../cluster/config-location";
import { dig, listAt, mergeMaps, textAt, type DataMap } from "../../base/data";
import type { Derivation } from "./derivation";

function checkOverrides({ name, karpenter }: Infrastructure, own: DataMap, scope: ConfigLocation): void {
  for (const [key, derived] of Object.entries({ clusterName: name, interruptionQueue: karpenter?.interruptionQueue })) {
    const written = dig(own, "settings", key);
    if (written === undefined || derived === undefined || written === derived) continue;
    scope.warn(["values", "settings", key], `this replaces "${derived}", which is its name in AWS`, "Remove it.");
  }
  const env = listAt(own, "controller", "env");
  if (dig(own, "controller", "env") !== undefined && !env.some((item) => textAt(item, "name") === "AWS_REGION")) {
    const message = "this list replaces ours, and without AWS_REGION the controller cannot start";
    scope.warn(["values", "controller", "env"], message, "Add AWS_REGION to it.");
  }
}

/**
 * When the user sets only a request or only a limit, our default for the other follows it, since the API server
 * refuses a request above its limit.
 */
function completeResources(own: DataMap): DataMap {
  const written = (half: string, name: string): string | number | undefined => {
    const value = dig(own, "controller", "resources", half, name);
    return typeof value === "string" || typeof value === "number" ? value : undefined;
  };
  const memory = written("limits", "memory") ?? written("requests", "memory") ?? "1Gi";
  return { requests: { cpu: written("limits", "cpu") ?? "500m", memory }, limits: { memory } };
}

export const deriveKarpenterValues: Derivation = (declared, own, cluster, scope) => {
  checkOverrides(cluster, own, scope);
  return mergeMaps(declared, { controller: { resources: completeResources(own) } });
};
