// Containers that the API server takes and the kubelet cannot start.
import { dig, type KeyPath } from "../../base/data";
import { parseQuantity } from "../../model/cluster/quantity";
import { listEntries } from "./checks";
import type { Refusal } from "./quotas";

/** A container's runtime needs more than this by itself, so such a limit is a slip of the unit. */
const LEAST_MEMORY = 2 ** 20;

export function* findUnstartable(pod: unknown): Generator<Refusal> {
  for (const [at, container] of listEntries(pod, "containers", "initContainers")) {
    const locate = (field: string): KeyPath =>
      dig(container, "securityContext", field) === undefined
        ? ["securityContext", field]
        : [...at, "securityContext", field];
    if (dig(pod, ...locate("runAsNonRoot")) === true && dig(pod, ...locate("runAsUser")) === 0) {
      const fix = "Set `runAsNonRoot: false` for that container, or give it another user.";
      yield { path: locate("runAsUser"), problem: "runs a container as user 0 under `runAsNonRoot: true`", fix };
    }
    const path = [...at, "resources", "limits", "memory"];
    const bytes = parseQuantity(dig(pod, ...path)) ?? 0;
    if (bytes > 0 && bytes < LEAST_MEMORY) {
      const problem = `limits a container's memory to ${String(dig(pod, ...path))}, which is ${bytes} bytes`;
      yield { path, problem, fix: "Write the unit as Mi or Gi." };
    }
  }
}
