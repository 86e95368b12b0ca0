// What the API server refuses in a pod, beyond its schema.
import { dig, listAt, mapAt, textAt } from "../../base/data";
import { nearest } from "../../base/nearest";
import { isHugePages, parseQuantity } from "../../model/cluster/quantity";
import { missingField, type Violation } from "../crd/violation";
import { atMostOne, isSet, listEntries } from "./checks";

const STANDARD_RESOURCES = ["cpu", "memory", "ephemeral-storage"];

const isExtended = (name: string): boolean => name.includes("/") && !name.includes("kubernetes.io/");

/** The API server refuses a pod that asks for any other. */
export const isContainerResource = (name: string): boolean =>
  name.includes("/") || isHugePages(name) || STANDARD_RESOURCES.includes(name);

function* checkAmounts(resources: unknown, side: "requests" | "limits"): Generator<Violation> {
  for (const [name, written] of Object.entries(mapAt(resources, side))) {
    const [path, amount] = [[side, name], parseQuantity(written) ?? 0];
    if (!isContainerResource(name)) {
      const meant = /gpu/i.test(name) ? "nvidia.com/gpu" : nearest(name, STANDARD_RESOURCES);
      const fix = meant ? `Did you mean "${meant}"?` : "A device's name starts with its maker's domain.";
      yield { path, problem: "is no resource of a container", fix };
    } else if (amount < 0) yield { path, problem: "must not be negative" };
    else if (isExtended(name) && !Number.isInteger(amount))
      yield { path, problem: "must be a whole number", fix: "To share a device, set that up in its plugin." };
  }
}

/** Takes a container's `resources`. */
export function* checkResources(resources: unknown): Generator<Violation> {
  yield* checkAmounts(resources, "requests");
  yield* checkAmounts(resources, "limits");
  const [requests, limits] = [mapAt(resources, "requests"), mapAt(resources, "limits")];
  for (const [name, written] of Object.entries(requests)) {
    const [request, limit] = [parseQuantity(written), parseQuantity(dig(limits, name))];
    const [path, isExact] = [["requests", name], isExtended(name) || isHugePages(name)];
    if (isExact && !Object.hasOwn(limits, name))
      yield { path, problem: "has no limit", fix: "Set the same amount under limits.", isLack: true };
    else if (request === undefined || limit === undefined) continue;
    else if (isExact && request !== limit)
      yield { path, problem: "must equal its limit", fix: "Keep only the limit, which is then the request too." };
    else if (request > limit) yield { path, problem: "is above its limit", fix: "Lower it, or raise the limit." };
  }
  const names = [...Object.keys(requests), ...Object.keys(limits)];
  if (names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory"))
    yield { path: [], problem: "asks for huge pages without cpu or memory", fix: "Add either.", isLack: true };
}

/** `claims` are the volumes that a StatefulSet adds to its pods. */
export function* checkMounts(pod: unknown, claims: unknown[] = []): Generator<Violation> {
  const volumes = [...listAt(pod, "volumes"), ...claims].flatMap((volume) => textAt(volume, "name") ?? []);
  if (volumes.some((name) => name.includes("${"))) return;
  for (const [at, container] of listEntries(pod, "containers", "initContainers")) {
    for (const [path, mount] of listEntries(container, "volumeMounts", "volumeDevices")) {
      const name = textAt(mount, "name");
      if (!name || volumes.includes(name)) continue;
      const meant = nearest(name, volumes);
      const fix = meant ? `Did you mean "${meant}"?` : "Add the volume, or remove the mount.";
      yield {
        path: [...at, ...path, "name"],
        problem: `is "${name}", and the pod has no such volume`,
        fix,
        isLack: true,
      };
    }
  }
}

export function* checkPod(pod: unknown): Generator<Violation> {
  for (const [at, container] of listEntries(pod, "initContainers")) {
    if (textAt(container, "restartPolicy") === "Always") continue;
    for (const key of ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle"].filter((one) =>
      isSet(container, one),
    ))
      yield { path: [...at, key], problem: "needs `restartPolicy: Always` in an init container", isLack: true };
  }
  for (const [at, container] of dig(pod, "hostNetwork") === true ? listEntries(pod, "containers") : []) {
    for (const [path, port] of listEntries(container, "ports")) {
      const [inner, outer] = [dig(port, "containerPort"), dig(port, "hostPort")];
      if (typeof inner === "number" && typeof outer === "number" && outer !== 0 && outer !== inner)
        yield { path: [...at, ...path, "hostPort"], problem: "must equal containerPort with hostNetwork" };
    }
  }
  if (textAt(pod, "dnsPolicy") === "None" && !isSet(pod, "dnsConfig", "nameservers"))
    yield missingField(["dnsConfig", "nameservers"], "Add it, or choose another dnsPolicy than None.");
}

export function* checkContainer(container: unknown): Generator<Violation> {
  for (const probe of ["livenessProbe", "startupProbe"]) {
    const threshold = dig(container, probe, "successThreshold");
    if (typeof threshold === "number" && threshold > 1)
      yield { path: [probe, "successThreshold"], problem: "must be 1" };
  }
  const isPrivileged = dig(container, "securityContext", "privileged") === true;
  if (isPrivileged && dig(container, "securityContext", "allowPrivilegeEscalation") === false)
    yield {
      path: ["securityContext", "allowPrivilegeEscalation"],
      problem: "cannot be false in a privileged container",
    };
  for (const [path, mount] of isPrivileged ? [] : listEntries(container, "volumeMounts")) {
    if (textAt(mount, "mountPropagation") === "Bidirectional")
      yield { path: [...path, "mountPropagation"], problem: "can be Bidirectional only when privileged", isLack: true };
  }
}

export const checkVolume = (volume: unknown): Iterable<Violation> =>
  atMostOne(...Object.keys(mapAt(volume)).filter((key) => key !== "name"))(volume);

export function* checkToleration(toleration: unknown): Generator<Violation> {
  const operator = textAt(toleration, "operator") || "Equal";
  if (operator === "Exists" && isSet(toleration, "value"))
    yield { path: ["value"], problem: "must be empty when the operator is Exists", fix: "Remove it, or use Equal." };
  if (operator === "Equal" && !isSet(toleration, "key"))
    yield { path: ["operator"], problem: "must be Exists when there is no key" };
}

/** Takes a requirement of a label selector or of a node selector. */
export function* checkRequirement(requirement: unknown): Generator<Violation> {
  const [operator = "", { length }] = [textAt(requirement, "operator"), listAt(requirement, "values")];
  const path = ["values"];
  if (/^(Not)?In$/.test(operator) && length === 0) yield { path, problem: `must not be empty with ${operator}` };
  if (/^(DoesNotExist|Exists)$/.test(operator) && length > 0) yield { path, problem: `must be empty with ${operator}` };
  if (/^[GL]t$/.test(operator) && length !== 1) yield { path, problem: `must have one entry with ${operator}` };
}
