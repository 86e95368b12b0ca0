import type { ObjectChange } from "../../repository/change/model";
import { dig, listAt, mapAt, textAt, unique } from "../../base/data";

export function podSpecOf(object: unknown): unknown {
  const spec = dig(object, "spec");
  if (textAt(object, "kind") === "Pod") return spec;
  return dig(spec, "template", "spec") ?? dig(spec, "jobTemplate", "spec", "template", "spec");
}

export const containersOf = (pod: unknown): unknown[] => [
  ...listAt(pod, "initContainers"),
  ...listAt(pod, "containers"),
];

const texts = (value: unknown, ...path: string[]): string[] => listAt(value, ...path).map(String);

const contextOf = (pod: unknown, container: unknown): Record<string, unknown> => ({
  ...mapAt(pod, "securityContext"),
  ...mapAt(container, "securityContext"),
});

/** What a container may do to its node, as phrases. */
function powersOf(pod: unknown, container: unknown): string[] {
  const context = contextOf(pod, container);
  const mounts = listAt(container, "volumeMounts").flatMap((mount) => {
    const volume = listAt(pod, "volumes").find((each) => textAt(each, "name") === textAt(mount, "name"));
    const path = textAt(volume, "hostPath", "path");
    if (path === undefined) return [];
    return [`reads the host's \`${path}\``, ...(dig(mount, "readOnly") ? [] : [`writes the host's \`${path}\``])];
  });
  return [
    ...(context.privileged === true ? ["runs privileged"] : []),
    ...(context.allowPrivilegeEscalation === true ? ["may escalate its privileges"] : []),
    ...(context.runAsUser === 0 ? ["runs as root"] : []),
    ...texts(context, "capabilities", "add").map((name) => `has the capability \`${name}\``),
    ...listAt(container, "ports").flatMap((port) => {
      const number = Number(dig(port, "hostPort"));
      return number ? [`binds the host's port ${number}`] : [];
    }),
    ...mounts,
  ];
}

function guardsOf(pod: unknown, container: unknown): string[] {
  const context = contextOf(pod, container);
  const seccomp = textAt(context, "seccompProfile", "type");
  return [
    ...(context.runAsNonRoot === true ? ["`runAsNonRoot`"] : []),
    ...(context.readOnlyRootFilesystem === true ? ["`readOnlyRootFilesystem`"] : []),
    ...(context.allowPrivilegeEscalation === false ? ["`allowPrivilegeEscalation: false`"] : []),
    ...(texts(context, "capabilities", "drop").includes("ALL") ? ["`drop: [ALL]`"] : []),
    ...(seccomp && seccomp !== "Unconfined" ? ["its seccomp profile"] : []),
  ];
}

const without = (all: string[], some: string[]): string[] => unique(all).filter((item) => !some.includes(item));

function podRisks({ id, before, after }: ObjectChange): string[] {
  const [old, pod] = [podSpecOf(before), podSpecOf(after)];
  const shared = ["hostNetwork", "hostPID", "hostIPC"].filter((key) => dig(pod, key) === true && !dig(old, key));
  const containers = containersOf(pod).flatMap((container) => {
    const name = textAt(container, "name");
    const earlier = containersOf(old).find((each) => textAt(each, "name") === name);
    const gained = without(powersOf(pod, container), earlier ? powersOf(old, earlier) : []);
    const lost = earlier ? without(guardsOf(old, earlier), guardsOf(pod, container)) : [];
    const phrases = [
      ...gained.filter((power) => !(power.startsWith("reads") && gained.includes(power.replace("reads", "writes")))),
      ...lost.map((guard) => `loses ${guard}`),
    ];
    return phrases.length > 0 ? [`\`${id}\`: container \`${name}\` now ${phrases.join(", ")}`] : [];
  });
  return [...shared.map((key) => `\`${id}\` now uses \`${key}\``), ...containers];
}

interface Grant {
  group: string;
  resource: string;
  /** `*` is every object. */
  name: string;
  verb: string;
}

function grantsOf(role: unknown): Grant[] {
  return listAt(role, "rules").flatMap((rule) => {
    const names = texts(rule, "resourceNames");
    const targets = [
      ...texts(rule, "apiGroups").flatMap((group) => texts(rule, "resources").map((resource) => ({ group, resource }))),
      ...texts(rule, "nonResourceURLs").map((resource) => ({ group: "", resource })),
    ];
    return targets.flatMap((target) =>
      (names.length > 0 ? names : ["*"]).flatMap((name) =>
        texts(rule, "verbs").map((verb) => ({ ...target, name, verb })),
      ),
    );
  });
}

const covers = (held: Grant, wanted: Grant): boolean =>
  (["group", "resource", "name", "verb"] as const).every((key) => held[key] === "*" || held[key] === wanted[key]);

function roleRisks({ id, before, after }: ObjectChange): string[] {
  const held = grantsOf(before);
  const verbsByTarget = new Map<string, string[]>();
  for (const grant of grantsOf(after).filter((wanted) => !held.some((old) => covers(old, wanted)))) {
    const resource = grant.resource.replace(/^[^/]+/, (kind) => (grant.group ? `${kind}.${grant.group}` : kind));
    const target = `\`${resource}\`${grant.name === "*" ? "" : ` named \`${grant.name}\``}`;
    verbsByTarget.set(target, [...(verbsByTarget.get(target) ?? []), grant.verb]);
  }
  const targetsByVerbs = new Map<string, string[]>();
  for (const [target, verbs] of verbsByTarget) {
    const key = verbs.includes("*") ? "do anything to" : unique(verbs).sort().join(", ");
    targetsByVerbs.set(key, [...(targetsByVerbs.get(key) ?? []), target]);
  }
  const subject = before ? `\`${id}\` may now` : `The new \`${id}\` may`;
  return [...targetsByVerbs].map(([verbs, targets]) => `${subject} ${verbs} ${targets.join(", ")}`);
}

const AGGREGATION = "rbac.authorization.k8s.io/aggregate-to-";

/** Such a label hands the role's rules to everyone who holds a built-in role, with no binding of its own. */
function findAggregations({ id, kind, before, after }: ObjectChange): string[] {
  const listRoles = (role: unknown): string[] =>
    ["admin", "edit", "view"].filter((name) => String(dig(role, "metadata", "labels", AGGREGATION + name)) === "true");
  const labels = without(listRoles(after), listRoles(before)).map((name) => `\`aggregate-to-${name}\``);
  if (kind !== "ClusterRole" || labels.length === 0) return [];
  return [
    `\`${id}\` gains ${labels.join(", ")}: all who hold ${labels.length > 1 ? "those roles" : "that role"} get its rules`,
  ];
}

function bindingsOf(binding: unknown): string[] {
  const role = `${textAt(binding, "roleRef", "kind")}/${textAt(binding, "roleRef", "name")}`;
  return listAt(binding, "subjects").map((subject) => {
    const who = ["kind", "namespace", "name"].map((key) => textAt(subject, key)).filter(Boolean);
    return `\`${who.join("/")}\` gets \`${role}\``;
  });
}

const webhooksOf = (object: unknown): string[] => listAt(object, "webhooks").map((hook) => textAt(hook, "name") ?? "");

/** What an object may do after the change that it could not do before. */
export function newPrivileges(change: ObjectChange): string[] {
  const { id, kind, before, after } = change;
  if (/^(Cluster)?Role$/.test(kind)) return [...findAggregations(change), ...roleRisks(change)];
  if (/^(Cluster)?RoleBinding$/.test(kind)) return without(bindingsOf(after), bindingsOf(before));
  if (/^(Mutating|Validating)WebhookConfiguration$/.test(kind)) {
    return without(webhooksOf(after), webhooksOf(before)).map(
      (name) => `\`${id}\` adds the admission webhook \`${name}\``,
    );
  }
  return podRisks(change);
}
