// The versions in gitops.yaml, each of which moves with the generated pin that it sets.
import { groupBy, unique, type KeyPath } from "../../base/data";
import { readText, type Tree } from "../../base/tree";
import { enabled } from "../../model/config/layers";
import type { ClusterConfig, Config } from "../../model/config/load";
import { typeWholeFile } from "../declared/kustomize/documents";
import { findSlot, type Slot } from "../declared/kustomize/typed";
import { isTerraformFile } from "../terraform";
import { readAmiRelease } from "./ami";
import { findBaseLine } from "./base-line";
import { isUnmovable, skipAs, skipOf, slotId } from "./pin";
import type { FoundPins, Pin, PinSource, PinType, Skip, Unmovable } from "./pin";
import { readExactVersion, type SlotVersion } from "./slots";

interface VersionSetting {
  type: PinType;
  name: string;
  path: KeyPath;
  /** The app, pool, group or add-on. */
  user: string;
  /** It goes into the Terraform, where the config decides even a version that clusters share. */
  inTerraform?: boolean;
  /** With the source, where the config alone tells it. */
  read: (slot: Slot) => (SlotVersion & { source?: PinSource }) | Unmovable;
}

function listVersionSettings({ settings }: ClusterConfig): VersionSetting[] {
  return [
    ...enabled(settings.apps).map(([user, { chart: name = user, repository }]): VersionSetting => {
      const source: PinSource | undefined = repository ? { type: "chart", repository, name } : undefined;
      const read: VersionSetting["read"] = (slot) => ({ ...readExactVersion(slot), source });
      return { type: "chart", name, user, path: ["apps", user, "version"], read };
    }),
    ...enabled(settings.apps).map(([user]): VersionSetting => {
      const path = ["apps", user, "git", "tag"];
      return { type: "git", name: user, user, path, read: (slot) => readExactVersion(slot, "tag") };
    }),
    ...enabled(settings.nodePools).map(([user, { amiFamily: name = "al2023" }]): VersionSetting => {
      const path = ["nodePools", user, "amiVersion"];
      return { type: "ami", name, user, path, read: (slot) => readAmiRelease(name, "pool", slot) };
    }),
    ...enabled(settings.nodeGroups).map(([user, { amiFamily: name = "al2023" }]): VersionSetting => {
      const path = ["nodeGroups", user, "amiVersion"];
      const read: VersionSetting["read"] = (slot) => ({ ...readAmiRelease(name, "group", slot), source: undefined });
      return { type: "ami", name, user, path, inTerraform: true, read };
    }),
    ...enabled(settings.addons)
      .filter(([, { version }]) => version?.startsWith("v"))
      .map(([user]): VersionSetting => {
        const path = ["addons", user, "version"];
        return { type: "addon", name: user, user, path, inTerraform: true, read: readExactVersion };
      }),
  ];
}

const SEEDS = skipAs("shared", "a version under defaults, or shared through an alias, only seeds new clusters");
const SHARED = skipAs("shared", "several clusters share this version, so none can move alone; set it in each cluster");
const UNGENERATED = skipAs("no-source", "no generated file pins it; run `gitops-init generate`");

/** `inFiles`, with the config's own pins added. */
export function withConfigPins(inFiles: FoundPins, config: Config, tree: Tree): FoundPins {
  const typed = typeWholeFile(config.document, readText(tree, config.file) ?? "");
  const pins = new Set(inFiles.pins);
  const skipped = new Map<string, Skip>();
  const byCluster = groupBy([...inFiles.pins, ...inFiles.skipped], ({ cluster }) => cluster);
  const written = config.clusters.flatMap((cluster) =>
    listVersionSettings(cluster).flatMap((setting) => {
      const { path } = setting;
      const slot = findSlot(typed, "clusters", cluster.key, ...path) ?? findSlot(typed, "defaults", ...path);
      return slot && cluster.isWritten(path) ? { ...setting, cluster, slot } : [];
    }),
  );
  const bySlot = groupBy(written, ({ slot }) => slotId(slot));

  for (const { type, name, path, user, inTerraform = false, read, cluster, slot } of written) {
    const counterparts = (byCluster.get(cluster.key) ?? []).filter(
      (one) => one.type === type && one.users[0] === user && isTerraformFile(one.file) === inTerraform,
    );
    const generated = counterparts.find((one): one is Pin => "source" in one && !one.isPatch);
    const { file, line } = slot;
    const place = { type, name: generated?.name ?? name, cluster: cluster.key, file, line, users: [user], roots: [] };
    if (!inTerraform && !cluster.isOwn(path)) {
      skipped.set(slotId(slot), { ...place, ...SEEDS, cluster: null, inert: true });
      continue;
    }
    const isShared = unique(bySlot.get(slotId(slot))?.map((one) => one.cluster) ?? []).length > 1;
    const exact = isShared ? SHARED : read(slot);
    const stuck = generated
      ? undefined
      : counterparts.find((one): one is Skip => "reason" in one && (type === "git" || one.name === name));
    if (stuck && !isUnmovable(exact)) {
      const { code, inert, isTemporary } = stuck;
      const reason = `it sets ${stuck.file}:${stuck.line}, which is skipped: ${stuck.reason}`;
      skipped.set(slotId(slot), { ...place, code, reason, inert, isTemporary });
      continue;
    }
    const source = isUnmovable(exact) ? undefined : (generated?.source ?? exact.source);
    if (!isUnmovable(exact) && source) {
      const baseLine = inTerraform && generated ? findBaseLine(tree, generated.slot) : undefined;
      pins.add({ ...place, ...exact, source, generated, baseLine, clusters: generated?.clusters ?? [] });
      continue;
    }
    const { code, reason } = isUnmovable(exact) ? exact : UNGENERATED;
    skipped.set(slotId(slot), { ...place, cluster: isShared ? null : cluster.key, code, reason });
    // Moving the generated file alone would be undone by the next `generate`.
    if (generated && pins.delete(generated)) {
      skipped.set(slotId(generated.slot), skipOf(generated, skipAs(code, `${file}:${line} sets it, and ${reason}`)));
    }
  }
  return { pins: [...pins], skipped: [...inFiles.skipped, ...skipped.values()] };
}
