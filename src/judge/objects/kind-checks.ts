// What the API server refuses in workloads, Services and other built-in kinds, beyond their schemas.
import { dig, isRecord, listAt, mapAt, textAt } from "../../base/data";
import { missingField, type ValueCheck, type Violation } from "../crd/violation";
import { isSet, listEntries, selects, under } from "./checks";
import { checkMounts } from "./pod-checks";

const POD = ["template", "spec"];

/** Takes the spec of a Deployment, DaemonSet, ReplicaSet or StatefulSet. */
export function* checkReplicated(spec: unknown): Generator<Violation> {
  const selector = dig(spec, "selector");
  if (
    isRecord(selector) &&
    Object.keys(mapAt(selector, "matchLabels")).length === 0 &&
    !isSet(selector, "matchExpressions")
  )
    yield { path: ["selector"], problem: "selects no label", fix: "Add matchLabels.", isLack: true };
  if (isSet(spec, "template") && selects(selector, mapAt(spec, "template", "metadata", "labels")) === false) {
    const fix = "Give template.metadata.labels each label that it selects.";
    yield { path: ["selector"], problem: "does not match the labels of the pod template", fix, isLack: true };
  }
  if ((textAt(spec, ...POD, "restartPolicy") ?? "Always") !== "Always")
    yield { path: [...POD, "restartPolicy"], problem: "must be Always", fix: "Remove it, or use a Job." };
  if (isSet(spec, ...POD, "activeDeadlineSeconds"))
    yield { path: [...POD, "activeDeadlineSeconds"], problem: "cannot be set here", fix: "Remove it, or use a Job." };
  const claims = listAt(spec, "volumeClaimTemplates").map((claim) => dig(claim, "metadata"));
  yield* under(POD, checkMounts(dig(spec, ...POD), claims));
}

export function* checkJob(spec: unknown): Generator<Violation> {
  const [path, policy] = [[...POD, "restartPolicy"], textAt(spec, ...POD, "restartPolicy") ?? "Always"];
  if (policy === "Always") yield { path, problem: "must be Never or OnFailure in a Job", fix: "Set it.", isLack: true };
  else if (policy !== "Never" && isSet(spec, "podFailurePolicy"))
    yield { path, problem: "must be Never with a podFailurePolicy" };
  if (textAt(spec, "completionMode") === "Indexed" && !isSet(spec, "completions") && isSet(spec, "parallelism"))
    yield missingField(["completions"], "An Indexed Job needs it.");
  yield* under(POD, checkMounts(dig(spec, ...POD)));
}

export const checkBarePod: ValueCheck = (pod) => under(["spec"], checkMounts(dig(pod, "spec")));

const isZero = (value: unknown): boolean => value === 0 || value === "0%";

export const checkRollout: ValueCheck = (update) =>
  isZero(dig(update, "maxSurge")) && isZero(dig(update, "maxUnavailable"))
    ? [{ path: ["maxUnavailable"], problem: "cannot be 0 while maxSurge is 0" }]
    : [];

export function* checkDaemonRollout(update: unknown): Generator<Violation> {
  const [surge, unavailable] = [dig(update, "maxSurge") ?? 0, dig(update, "maxUnavailable") ?? 1];
  if (isZero(surge) !== isZero(unavailable) || JSON.stringify(update).includes("${")) return;
  yield { path: [], problem: "needs exactly one of maxSurge and maxUnavailable to be 0", isLack: true };
}

export function* checkService(spec: unknown): Generator<Violation> {
  const [type = "ClusterIP", ports] = [textAt(spec, "type"), listEntries(spec, "ports")];
  const isHeadless = (dig(spec, "clusterIP") ?? dig(spec, "clusterIPs", 0)) === "None";
  if (type === "ExternalName" && !isSet(spec, "externalName")) yield missingField(["externalName"]);
  if (/^(ClusterIP|NodePort|LoadBalancer)$/.test(type) && !isHeadless && ports.length === 0)
    yield missingField(["ports"]);
  if (isHeadless && /^(NodePort|LoadBalancer)$/.test(type))
    yield { path: ["clusterIP"], problem: `cannot be None in a Service of type ${type}` };
  for (const [path, port] of ports) {
    if (ports.length > 1 && !isSet(port, "name")) yield missingField([...path, "name"], "Name each of several ports.");
    if (type === "ClusterIP" && dig(port, "nodePort"))
      yield { path: [...path, "nodePort"], problem: "needs the type NodePort or LoadBalancer", isLack: true };
  }
}

export function* checkIngressPath(entry: unknown): Generator<Violation> {
  const [path = "", type] = [textAt(entry, "path"), textAt(entry, "pathType")];
  if (!path.startsWith("/") && (path !== "" || type === "Exact" || type === "Prefix"))
    yield { path: ["path"], problem: 'must start with "/"' };
}

export function* checkAutoscaler(spec: unknown): Generator<Violation> {
  const [least, most] = [dig(spec, "minReplicas"), dig(spec, "maxReplicas")];
  if (typeof least === "number" && typeof most === "number" && least > most)
    yield { path: ["maxReplicas"], problem: "is below minReplicas" };
  // Older servers take this, and the autoscaler then never finds its target.
  const target = dig(spec, "scaleTargetRef");
  if (/^(Deployment|StatefulSet)$/.test(textAt(target, "kind") ?? "") && !textAt(target, "apiVersion")?.includes("/"))
    yield { path: ["scaleTargetRef", "apiVersion"], problem: "must be apps/v1", isLack: true };
}

export function* checkMetric(metric: unknown): Generator<Violation> {
  const source = textAt(metric, "type")?.replace(/^./, (first) => first.toLowerCase()) ?? "";
  if (/^(containerResource|external|object|pods|resource)$/.test(source) && !isSet(metric, source))
    yield missingField([source]);
}

const VOLUME_SETTINGS =
  /^(accessModes|capacity|claimRef|mountOptions|nodeAffinity|persistentVolumeReclaimPolicy|\w+ClassName|volumeMode)$/;

export const checkPersistentVolume: ValueCheck = (spec) =>
  Object.keys(mapAt(spec)).every((key) => VOLUME_SETTINGS.test(key))
    ? [{ path: [], problem: "has no source, such as csi", fix: "Add one.", isLack: true }]
    : [];

export function* checkClusterBinding(binding: unknown): Generator<Violation> {
  if (textAt(binding, "roleRef", "kind") === "Role")
    yield { path: ["roleRef", "kind"], problem: "must be ClusterRole" };
  for (const [path, subject] of listEntries(binding, "subjects")) {
    if (textAt(subject, "kind") === "ServiceAccount" && !isSet(subject, "namespace"))
      yield missingField([...path, "namespace"]);
  }
}

export function* checkSubject(subject: unknown): Generator<Violation> {
  if (textAt(subject, "kind") === "ServiceAccount" && isSet(subject, "apiGroup"))
    yield { path: ["apiGroup"], problem: "must be empty for a ServiceAccount", fix: "Remove it." };
}

export const checkPolicyRule: ValueCheck = (rule) =>
  (isSet(rule, "nonResourceURLs") ? [] : ["apiGroups", "resources"])
    .filter((key) => !isSet(rule, key))
    .map((key) => missingField([key], key === "apiGroups" ? 'Add it. The core group is "".' : undefined));

const HIGHEST_PRIORITY = 1_000_000_000;

export function* checkPriorityClass(object: unknown): Generator<Violation> {
  const [name = "", value] = [textAt(object, "metadata", "name"), dig(object, "value")];
  if (/^system-(node|cluster)-critical$/.test(name)) return;
  if (name.startsWith("system-")) yield { path: ["metadata", "name"], problem: 'cannot start with "system-"' };
  if (typeof value === "number" && value > HIGHEST_PRIORITY)
    yield { path: ["value"], problem: `must be at most ${HIGHEST_PRIORITY}` };
}

const SECRET_KEYS = new Map([
  ["kubernetes.io/tls", ["tls.crt", "tls.key"]],
  ["kubernetes.io/dockerconfigjson", [".dockerconfigjson"]],
  ["kubernetes.io/ssh-auth", ["ssh-privatekey"]],
]);

export function* checkSecret(secret: unknown): Generator<Violation> {
  const keys = Object.keys({ ...mapAt(secret, "data"), ...mapAt(secret, "stringData") });
  const lacking = SECRET_KEYS.get(textAt(secret, "type") ?? "")?.filter((key) => !keys.includes(key)) ?? [];
  if (lacking.length > 0) yield { path: ["type"], problem: `needs the key ${lacking.join(" and ")}`, isLack: true };
}

const countBytes = (map: Record<string, unknown>, encoding: BufferEncoding): number =>
  Object.values(map).reduce<number>(
    (sum, one) => sum + (typeof one === "string" ? Buffer.byteLength(one, encoding) : 0),
    0,
  );

/** `encodings` are those of the maps that count towards the limit. */
export const limitSize =
  (kibibytes: number, encodings: Record<string, BufferEncoding>): ValueCheck =>
  (value) => {
    const sizes = Object.entries(encodings).map(([key, encoding]) => countBytes(mapAt(value, key), encoding));
    const [path, size] = [Object.keys(encodings).slice(0, 1), sizes.reduce((a, b) => a + b, 0)];
    return size > kibibytes * 1024 ? [{ path, problem: `holds more than ${kibibytes} KiB`, fix: "Split it." }] : [];
  };

export function* checkNamespace(namespace: unknown): Generator<Violation> {
  for (const mode of ["enforce", "audit", "warn"]) {
    const path = ["metadata", "labels", `pod-security.kubernetes.io/${mode}`];
    if (!/^(privileged|baseline|restricted)$/.test(textAt(namespace, ...path) ?? "privileged"))
      yield { path, problem: "must be one of privileged, baseline, restricted" };
  }
}
