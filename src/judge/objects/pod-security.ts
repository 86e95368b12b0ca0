// The Pod Security Standards, as the API server enforces them.
import { dig, mapAt, textAt, textsAt, type KeyPath } from "../../base/data";
import { isBefore } from "../../base/versions";
import { findAll, listEntries } from "./checks";

export type SecurityLevel = "baseline" | "restricted";

export interface Breach {
  /** From the pod's spec. */
  path: KeyPath;
  /** What the level demands, such as "no hostPath volume". */
  demand: string;
}

const CONTAINER = "containers|initContainers.*";
const CONTEXT = `${CONTAINER}.securityContext`;

/** A field of the pod's security context, and the same of each container's. */
const inBoth = (field: string): string[] => [`securityContext.${field}`, `${CONTEXT}.${field}`];

const among =
  (allowed: string) =>
  (value: unknown): boolean =>
    allowed.split(" ").includes(String(value));
const isOff = (value: unknown): boolean => !value;
const never = (): boolean => false;
const isConfined = among("RuntimeDefault Localhost");

const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const SAFE_SYSCTLS =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_local_(port_range|reserved_ports)|ip_unprivileged_port_start|ping_group_range|tcp_(syncookies|keepalive_(time|intvl|probes)|fin_timeout|[rw]mem)))$/;
const SELINUX_TYPES = " container_t container_init_t container_kvm_t container_engine_t";
const PROBES = `${CONTAINER}.livenessProbe|readinessProbe|startupProbe`;

/** A field that is set must be one that `allows` takes. `since` is the first minor with the rule. */
type Restriction = [demand: string, patterns: string[], allows: (value: unknown) => boolean, since?: string];

const BASELINE: Restriction[] = [
  ["no host namespace", ["hostNetwork|hostPID|hostIPC"], isOff],
  ["no privileged container", [`${CONTEXT}.privileged`, ...inBoth("windowsOptions.hostProcess")], isOff],
  ["no added capability beyond the default ones", [`${CONTEXT}.capabilities.add.*`], among(DEFAULT_CAPABILITIES)],
  ["no hostPath volume", ["volumes.*.hostPath"], never],
  ["no host port", [`${CONTAINER}.ports.*.hostPort`], isOff],
  ["no unconfined profile", inBoth("seccompProfile|appArmorProfile.type"), isConfined],
  ["a container's SELinux type", inBoth("seLinuxOptions.type"), among(SELINUX_TYPES)],
  ["no SELinux user or role", inBoth("seLinuxOptions.user|role"), isOff],
  ["only safe sysctls", ["securityContext.sysctls.*.name"], (name) => SAFE_SYSCTLS.test(String(name))],
  [
    "no host in a probe or hook",
    [`${PROBES}.httpGet|tcpSocket.host`, `${CONTAINER}.lifecycle.*.httpGet|tcpSocket.host`],
    isOff,
    "1.34",
  ],
];

const RESTRICTED: Restriction[] = [
  ["no added capability but NET_BIND_SERVICE", [`${CONTEXT}.capabilities.add.*`], among("NET_BIND_SERVICE")],
  ["the default /proc mount", [`${CONTEXT}.procMount`], among("Default")],
];

/** These do not hold for a pod in a user namespace of its own. */
const WITH_HOST_USERS: Record<SecurityLevel, Restriction[]> = {
  baseline: [["the default /proc mount", [`${CONTEXT}.procMount`], among("Default")]],
  restricted: [
    ["a user other than root", inBoth("runAsUser"), (user) => user !== 0],
    ["runAsNonRoot: true", inBoth("runAsNonRoot"), (value) => value !== false],
  ],
};

const PLAIN_VOLUMES = among(
  "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret",
);

/** What the restricted level wants to see written. */
function* findLacks(pod: unknown): Generator<Breach> {
  for (const [path, volume] of listEntries(pod, "volumes")) {
    const type = Object.keys(mapAt(volume)).find((key) => !PLAIN_VOLUMES(key) && dig(volume, key) !== null);
    if (type) yield { path: [...path, type], demand: `no ${type} volume` };
  }
  for (const [at, container] of listEntries(pod, "containers", "initContainers")) {
    const [path, own] = [[...at, "securityContext"], dig(container, "securityContext")];
    const inherit = (...field: string[]): unknown =>
      dig(own, ...field) ?? dig(pod, "securityContext", ...field) ?? undefined;
    if (inherit("runAsNonRoot") === undefined && dig(pod, "hostUsers") !== false)
      yield { path, demand: "runAsNonRoot: true" };
    if (textAt(pod, "os", "name") === "windows") continue;
    if ((dig(own, "allowPrivilegeEscalation") ?? true) === true)
      yield { path, demand: "allowPrivilegeEscalation: false" };
    if (!textsAt(own, "capabilities", "drop").includes("ALL")) yield { path, demand: "capabilities.drop: [ALL]" };
    if (inherit("seccompProfile", "type") === undefined) yield { path, demand: "seccompProfile.type: RuntimeDefault" };
  }
}

/** `minor` is the version of the standard, and is undefined when it is not known. */
export function findBreaches(template: unknown, level: SecurityLevel, minor: string | undefined): Breach[] {
  const pod = dig(template, "spec");
  const levels: SecurityLevel[] = level === "restricted" ? ["baseline", level] : [level];
  const restrictions = [
    ...BASELINE,
    ...(level === "restricted" ? RESTRICTED : []),
    ...(dig(pod, "hostUsers") === false ? [] : levels.flatMap((one) => WITH_HOST_USERS[one])),
  ].filter(([, , , since]) => !since || (minor !== undefined && !isBefore(minor, since)));
  const breaches = restrictions.flatMap(([demand, patterns, allows]) =>
    patterns
      .flatMap((pattern) => findAll(pod, pattern))
      .filter(([, value]) => !(typeof value === "string" && value.includes("${")) && !allows(value))
      .map(([path]) => ({ path, demand })),
  );
  const isUnconfined = Object.entries(mapAt(template, "metadata", "annotations")).some(
    ([key, value]) => key.startsWith("container.apparmor.security.beta.kubernetes.io/") && value === "unconfined",
  );
  if (isUnconfined) breaches.push({ path: [], demand: "no unconfined profile" });
  return level === "restricted" ? [...breaches, ...findLacks(pod)] : breaches;
}
