// The versions in gitops.yaml, each of which moves with the generated pin that it sets.
import { groupBy, type KeyPath } from "../../base/data";
import { enabled } from "../../model/config/layers";
import type { ClusterConfig, Config } from "../../model/config/load";
import { typeWholeFile } from "../declared/kustomize/documents";
import { findSlot, type Slot } from "../declared/kustomize/typed";
import { AMI_SOURCE, readAmiRelease } from "./ami";
import { readExactVersion, skipOf, slotId, type FoundPins, type PinType, type Skip, type PinSource } from "./pin";

interface GeneratedPinKind {
  type: PinType;
  /** Where its versions are published, when the config says. */
  source: PinSource | undefined;
  read(slot: Slot): ReturnType<typeof readExactVersion>;
}

interface VersionSetting {
  name: string;
  path: KeyPath;
  /** The app, pool, group or add-on. */
  user: string;
  /** What kind of generated pin it sets, or why it is never looked up. */
  sets: GeneratedPinKind | string;
}

function listVersionSettings({ settings }: ClusterConfig): VersionSetting[] {
  const onlyAws = (what: string): string => `only the AWS API lists ${what}`;
  return [
    ...enabled(settings.apps).map(([user, { chart: name = user, repository }]): VersionSetting => {
      const source: PinSource | undefined = repository ? { type: "chart", repository, name } : undefined;
      const sets: GeneratedPinKind = { type: "chart", source, read: (slot) => readExactVersion(slot, "chart") };
      return { name, user, path: ["apps", user, "version"], sets };
    }),
    ...enabled(settings.nodePools).map(([user, { amiFamily: name = "al2023" }]): VersionSetting => {
      const sets: GeneratedPinKind = { type: "ami", source: AMI_SOURCE, read: (slot) => readAmiRelease(name, slot) };
      return { name, user, path: ["nodePools", user, "amiVersion"], sets };
    }),
    ...enabled(settings.nodeGroups).map(([user, { amiFamily = "al2023" }]): VersionSetting => {
      return { name: amiFamily, user, path: ["nodeGroups", user, "amiVersion"], sets: onlyAws("a group's releases") };
    }),
    ...enabled(settings.addons)
      .filter(([, { version }]) => version?.startsWith("v"))
      .map(([user]): VersionSetting => {
        return { name: user, user, path: ["addons", user, "version"], sets: onlyAws("an add-on's versions") };
      }),
  ];
}

const SEEDS = "a version under defaults, or shared through an alias, only seeds new clusters";

/** `inFiles`, with the config's own pins added. */
export function withConfigPins(inFiles: FoundPins, config: Config, text: string): FoundPins {
  const typed = typeWholeFile(config.document, text);
  const pins = new Set(inFiles.pins);
  const skipped = new Map<string, Skip>();
  const pinsByUser = groupBy(inFiles.pins, ({ cluster, users }) => `${cluster} ${users[0]}`);
  const skipsByUser = groupBy(inFiles.skipped, ({ cluster, users }) => `${cluster} ${users[0]}`);

  for (const cluster of config.clusters) {
    for (const { name, path, user, sets } of listVersionSettings(cluster)) {
      const slot = findSlot(typed, "clusters", cluster.key, ...path) ?? findSlot(typed, "defaults", ...path);
      if (!slot || !cluster.isWritten(path)) continue;
      const key = `${cluster.key} ${user}`;
      const generated = pinsByUser
        .get(key)
        ?.find((pin) => typeof sets !== "string" && pin.source.type === sets.type && !pin.isPatch);
      const { file, line } = slot;
      const place = { name: generated?.name ?? name, cluster: cluster.key, file, line, users: [user], roots: [] };
      if (typeof sets === "string" || !cluster.isOwn(path)) {
        const reason = typeof sets === "string" ? sets : SEEDS;
        skipped.set(slotId(slot), { ...place, cluster: cluster.isOwn(path) ? cluster.key : null, reason, inert: true });
        continue;
      }
      const exact = sets.read(slot);
      const stuck = generated ? undefined : skipsByUser.get(key)?.find((skip) => skip.name === name);
      if (stuck && typeof exact !== "string") {
        const reason = `it sets ${stuck.file}:${stuck.line}, which is skipped: ${stuck.reason}`;
        skipped.set(slotId(slot), { ...place, reason, inert: stuck.inert, isTemporary: stuck.isTemporary });
        continue;
      }
      const source = generated?.source ?? sets.source;
      if (typeof exact !== "string" && source) {
        pins.add({ ...place, ...exact, source, generated, clusters: generated?.clusters ?? [] });
        continue;
      }
      const reason = typeof exact === "string" ? exact : "no generated release pins it; run `gitops-init generate`";
      skipped.set(slotId(slot), { ...place, reason });
      // Moving the generated file alone would be undone by the next `generate`.
      if (generated && pins.delete(generated)) {
        skipped.set(slotId(generated.slot), skipOf(generated, `${file}:${line} sets it, and ${reason}`));
      }
    }
  }
  return { pins: [...pins], skipped: [...inFiles.skipped, ...skipped.values()] };
}
