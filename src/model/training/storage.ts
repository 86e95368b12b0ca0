// From the config's storage entries to classes, file systems and buckets.
import { unique } from "../../base/data";
import type { ConfigLocation } from "../cluster/config-location";
import type { NodeCluster } from "../cluster/nodes";
import type { LustreStorage, Storage } from "../cluster/storage";
import { enabled } from "../config/layers";
import type { ClusterSettings, StorageSettings } from "../config/schema";
import { LUSTRE_SIZES } from "../facts/storage";

type Key = keyof StorageSettings;

const KEYS: Record<Storage["type"], { required: Key[]; optional: Key[] }> = {
  ebs: { required: [], optional: ["default"] },
  "fsx-lustre": { required: ["size", "zone", "namespaces"], optional: ["throughput"] },
  s3: { required: ["bucket", "namespaces"], optional: ["readOnly"] },
};

const EXAMPLES: Partial<Record<Key, string>> = {
  size: String(LUSTRE_SIZES.smallest),
  zone: "ZONE",
  namespaces: "[training]",
  bucket: "BUCKET",
};

/** Flux puts a Kustomization's name into a label, which holds 63 characters. */
const LONGEST_NAME = 63 - "storage-".length;

export const nameStorageKustomization = ({ name }: Pick<Storage, "name">): string => `storage-${name}`;

function checkKeys(scope: ConfigLocation, type: Storage["type"], settings: StorageSettings): void {
  const { required, optional } = KEYS[type];
  for (const key of required.filter((one) => [settings[one] ?? []].flat().length === 0)) {
    scope.error([key], `${scope.subject} needs "${key}"`, `Add \`${key}: ${EXAMPLES[key]}\`.`);
  }
  const allowed: string[] = ["type", ...required, ...optional];
  for (const key of Object.keys(settings).filter((one) => !allowed.includes(one))) {
    const fix = scope.isOwn([key]) || !scope.isOwn(["type"]) ? "Remove it." : `Write \`${key}: null\` in the cluster.`;
    scope.error([key], `${key} has no effect on storage of the type ${type}`, fix);
  }
}

function resolveLustre(
  scope: ConfigLocation,
  { size = LUSTRE_SIZES.smallest, zone, throughput = 250 }: StorageSettings,
  cluster: NodeCluster,
): Pick<LustreStorage, "size" | "zone" | "throughput"> {
  const { smallest, step } = LUSTRE_SIZES;
  if (!cluster.builds) {
    const fix = "Remove the entry, and write a PersistentVolume for a file system that exists.";
    scope.error(["type"], `${scope.subject} needs Terraform to create its file system, but terraform is false`, fix);
  }
  if (size !== smallest && size % step !== 0) {
    const below = Math.floor(size / step) * step;
    const message = `a Lustre file system has ${smallest} GiB or a multiple of ${step}, not ${size}`;
    scope.error(["size"], message, `Use ${below || smallest} or ${below + step}.`);
  }
  const zones = [...cluster.zones, ...cluster.nodeOnlyZones];
  if (cluster.builds && zone !== undefined && !zones.includes(zone)) {
    const fix = `Use one of ${zones.join(", ")}, or add it to nodeOnlyZones.`;
    scope.error(["zone"], `the cluster has no subnet in ${zone}`, fix);
  }
  return { size, zone: zone ?? "", throughput };
}

function resolveEntry(scope: ConfigLocation, name: string, settings: StorageSettings, cluster: NodeCluster): Storage[] {
  const { type, bucket = "", readOnly = false } = settings;
  if (!type) {
    scope.error([], `${scope.subject} needs "type"`, `Add one of ${Object.keys(KEYS).join(", ")}.`);
    return [];
  }
  if (name.length > LONGEST_NAME) {
    scope.error([], `the name of ${scope.subject} is too long`, `Use at most ${LONGEST_NAME} characters.`);
  }
  checkKeys(scope, type, settings);
  if (type === "ebs") return [{ type, name, isDefault: settings.default ?? false }];
  const namespaces = unique(settings.namespaces ?? []).sort();
  if (type === "s3") return [{ type, name, namespaces, bucket, readOnly }];
  return [{ type, name, namespaces, ...resolveLustre(scope, settings, cluster) }];
}

export function resolveStorage(scope: ConfigLocation, settings: ClusterSettings, cluster: NodeCluster): Storage[] {
  const storage = enabled(settings.storage).flatMap(([name, own]) =>
    resolveEntry(scope.within(["storage", name], `storage "${name}"`), name, own, cluster),
  );
  const [first, ...others] = storage.filter((one) => one.type === "ebs" && one.isDefault);
  for (const { name } of others) {
    const message = `"${first?.name}" and "${name}" cannot both be the default StorageClass`;
    scope.error(["storage", name, "default"], message, "Keep `default: true` on one of them.");
  }
  return storage;
}
