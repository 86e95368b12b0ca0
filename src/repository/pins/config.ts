// The versions in gitops.yaml, each of which moves with the generated pin that it sets.
import { enabled } from "../../model/config/layers";
import type { ClusterConfig, Config } from "../../model/config/load";
import type { KeyPath } from "../../base/data";
import { exactVersion, skipOf, slotId, type Findings, type Pin, type Skip, type Source } from "./pin";
import { amiPin, AMI_SOURCE } from "./ami";
import { wholeFileReader } from "./reader";

interface Setting {
  name: string;
  path: KeyPath;
  /** The app, pool, group or add-on. */
  user: string;
  /** What kind of generated pin it sets, or why it is never looked up. */
  sets: { type: "chart"; repository: string | undefined } | { type: "ami"; family: string } | string;
}

function settingsOf({ settings }: ClusterConfig): Setting[] {
  const onlyAws = (what: string): string => `only the AWS API lists ${what}`;
  return [
    ...enabled(settings.apps).map(([user, { chart, repository }]): Setting => {
      return { name: chart ?? user, user, path: ["apps", user, "version"], sets: { type: "chart", repository } };
    }),
    ...enabled(settings.nodePools).map(([user, { amiFamily: family = "al2023" }]): Setting => {
      return { name: family, user, path: ["nodePools", user, "amiVersion"], sets: { type: "ami", family } };
    }),
    ...enabled(settings.nodeGroups).map(([user, { amiFamily = "al2023" }]): Setting => {
      return { name: amiFamily, user, path: ["nodeGroups", user, "amiVersion"], sets: onlyAws("a group's releases") };
    }),
    ...enabled(settings.addons)
      .filter(([, { version }]) => version?.startsWith("v"))
      .map(([user]): Setting => {
        return { name: user, user, path: ["addons", user, "version"], sets: onlyAws("an add-on's versions") };
      }),
  ];
}

const SEEDS = "a version under defaults, or shared through an alias, only seeds new clusters";

/** `generated`, with the config's own pins added. */
export function withConfigPins(generated: Findings, config: Config, text: string): Findings {
  const reader = wholeFileReader(config.document, text);
  const pins = new Set(generated.pins);
  const skipped = new Map<string, Skip>();

  for (const cluster of config.clusters) {
    const own = generated.pins.filter((pin) => pin.cluster === cluster.key);
    for (const { name, path, user, sets } of settingsOf(cluster)) {
      const slot = reader.slot(["clusters", cluster.key, ...path]) ?? reader.slot(["defaults", ...path]);
      if (!slot || !cluster.isWritten(path)) continue;
      const twin = own.find(
        (pin) => typeof sets !== "string" && pin.source.type === sets.type && pin.users[0] === user,
      );
      const { file, line } = slot;
      const place = { name: twin?.name ?? name, cluster: cluster.key, file, line, users: [user], roots: [] };
      if (typeof sets === "string" || !cluster.isOwn(path)) {
        const reason = typeof sets === "string" ? sets : SEEDS;
        skipped.set(slotId(slot), { ...place, cluster: cluster.isOwn(path) ? cluster.key : null, reason, inert: true });
        continue;
      }
      const exact = sets.type === "ami" ? amiPin(sets.family, slot) : exactVersion(slot, "chart");
      const stated: Source | undefined =
        sets.type === "ami"
          ? AMI_SOURCE
          : sets.repository
            ? { type: "chart", repository: sets.repository, name }
            : undefined;
      const source = twin?.source ?? stated;
      if (typeof exact !== "string" && source) {
        pins.add({ ...place, ...exact, source, twin } satisfies Pin);
        continue;
      }
      const reason = typeof exact === "string" ? exact : "no generated release pins it; run `gitops-init generate`";
      skipped.set(slotId(slot), { ...place, reason });
      // Moving the generated file alone would be undone by the next `generate`.
      if (twin && pins.delete(twin))
        skipped.set(slotId(twin.slot), skipOf(twin, `${file}:${line} sets it, and ${reason}`));
    }
  }
  return { pins: [...pins], skipped: [...generated.skipped, ...skipped.values()] };
}
