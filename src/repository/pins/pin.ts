import { byText } from "../../base/data";
import { parseVersion, type Version, type VersionScheme } from "../../base/versions";
import type { Slot } from "../declared/kustomize/typed";
import type { DeclaredCluster } from "../declared/repository";

/** The types of pin, and how the versions of each are ordered. */
export const VERSION_SCHEMES = { chart: "semver", module: "semver", ami: "date" } satisfies Record<
  string,
  VersionScheme
>;

export type PinType = keyof typeof VERSION_SCHEMES;

/** Where a version is written. */
export interface PinPlace {
  /** The chart's name, the module's registry address, or `al2023`. */
  name: string;
  /** The cluster's key in gitops.yaml; null for a file that belongs to none. */
  cluster: string | null;
  file: string;
  line: number;
}

export interface SkippedPin extends PinPlace {
  reason: string;
}

export const slotId = ({ file, line, column, offset }: Slot): string => `${file}:${offset ?? `${line}:${column}`}`;

/** The end of a slot, from `start` on. */
export function tailOf(slot: Slot, start: number): Slot {
  if (start === 0) return slot;
  const offset = slot.offset === undefined ? undefined : slot.offset + start;
  return { ...slot, text: slot.text.slice(start), offset, bare: false };
}

/** Where versions are published. */
export interface PinSource {
  type: PinType;
  /** A chart repository's URL, a module registry's host, or the AMI's project. */
  repository: string;
  name: string;
  /** The registry speaks plain HTTP. */
  insecure?: boolean;
}

export interface Pin extends PinPlace {
  source: PinSource;
  version: Version;
  slot: Slot;
  /** An OCI tag, which spells `+` as `_`. */
  isTag?: boolean;
  digest?: Slot;
  /** The releases, module calls or node classes that take this version. */
  users: string[];
  /** The Flux roots that apply it, or the folder of a module call. */
  roots: string[];
  /** The clusters that run it. None for a module, or for a manifest that no root reaches. */
  clusters: DeclaredCluster[];
  /** It is typed in a patch, not in the object's own manifest. */
  isPatch?: boolean;
  /** For a module, such as `modules/karpenter`. */
  submodule?: string;
  /** For a version in gitops.yaml: the generated pin that holds the same version. */
  generated?: Pin;
}

export interface Skip extends SkippedPin {
  users: string[];
  roots: string[];
  /** It decides nothing that runs. */
  inert?: boolean;
  /** It is a pin again once a broken build is mended, so its pull request must stay. */
  isTemporary?: boolean;
}

/** It stands for a file that could not be read, so nothing tells which release or module it is. */
export const isUnread = ({ users, inert }: Skip): boolean => users.length === 0 && !inert;

/** Every place that holds a version: those that can be moved, and those that cannot. */
export interface FoundPins {
  pins: Pin[];
  skipped: Skip[];
}

export type ClusterOf = (file: string) => string | null;

export function placeOf({ name, cluster, file, line }: PinPlace): PinPlace {
  return { name, cluster, file, line };
}

export function byPlace(a: PinPlace, b: PinPlace): number {
  return byText(a.file, b.file) || a.line - b.line;
}

export function skipOf(pin: Pin, reason: string): Skip {
  return { ...placeOf(pin), users: pin.users, roots: pin.roots, reason };
}

/** Why a setting's value is only known later, if it is. */
export function explainUnresolved(what: string, text: string): string | undefined {
  if (text.startsWith("ENC[")) return `the ${what} is encrypted with SOPS`;
  if (/\$[{(]/.test(text)) return `the ${what} comes from a variable: ${text}`;
  return /[{}]|<[<%]/.test(text) ? `the ${what} is a template's placeholder: ${text}` : undefined;
}

/** The exact version in a slot and the text that holds it, or the reason why there is none to bump. */
export function readExactVersion(whole: Slot, type: PinType): { version: Version; slot: Slot } | string {
  const slot = tailOf(whole, /^=\s*/.exec(whole.text)?.[0].length ?? 0);
  const version = parseVersion(slot.text, VERSION_SCHEMES[type]);
  if (!version) {
    const isRange = /^[\s=]*[~^<>!*]|^v?\d+(\.\d+)?(\.[xX*])*$|^[xX]$|\d[\s,|]+\S/.test(whole.text);
    return explainUnresolved("version", whole.text) ?? `"${whole.text}" is ${isRange ? "a range" : "not a version"}`;
  }
  if (slot.offset === undefined) return "the version is not written in one piece, so it cannot be edited in place";
  return slot.locked ?? { version, slot };
}
