import { byText } from "../../base/data";
import type { Position } from "../../base/located";
import type { RangeDialect } from "../../base/ranges";
import type { Version, VersionScheme } from "../../base/versions";
import type { PIN_TYPES } from "../../model/config/pin-types";
import type { Slot } from "../declared/kustomize/typed";
import type { DeclaredCluster } from "../declared/repository";

/** Kubernetes itself is not among these, since only `upgrade` moves it. */
export type SourceType = Exclude<PinType, "kubernetes">;

export type PinType = (typeof PIN_TYPES)[number];

/** Where a version is written. */
export interface PinPlace {
  type: PinType;
  /** Such as a chart's name, a module's registry address, or `al2023`. */
  name: string;
  /** The cluster's key in gitops.yaml; null for a file that belongs to none. */
  cluster: string | null;
  file: string;
  line: number;
}

/** Scripts read these, so none may be renamed. docs/bump.md says what each means. */
export type SkipCode =
  | "ignored"
  | "type-off"
  | "range"
  | "unpinned"
  | "not-a-version"
  | "variable"
  | "not-editable"
  | "not-applied"
  | "shared"
  | "no-source"
  | "unsupported"
  | "unreadable"
  | "needs-program"
  | "needs-credentials";

/** Why a version cannot be moved. */
export interface Unmovable {
  code: SkipCode;
  reason: string;
}

export const skipAs = (code: SkipCode, reason: string): Unmovable => ({ code, reason });

export const isUnmovable = (outcome: object): outcome is Unmovable => "reason" in outcome;

export interface SkippedPin extends PinPlace, Unmovable {}

export const slotId = ({ file, line, column, offset }: Slot): string => `${file}:${offset ?? `${line}:${column}`}`;

/** A part of a slot, as `slice` would cut it. */
export function sliceSlot(slot: Slot, start: number, end = slot.text.length): Slot {
  if (start === 0 && end === slot.text.length) return slot;
  const offset = slot.offset === undefined ? undefined : slot.offset + start;
  return { ...slot, text: slot.text.slice(start, end), offset, bare: false };
}

/** Where versions are published. */
export interface PinSource {
  type: SourceType;
  /** A chart repository's URL, a Terraform registry's host, or a project's address. */
  repository: string;
  name: string;
  /** How its versions are spelt and ordered. Default: `semver`. */
  scheme?: VersionScheme;
  /** The Kubernetes minor that the versions must be for. */
  kubernetes?: string;
  /** For tags: only those of this shape count. */
  shape?: string;
  /** For an add-on: the cluster's AWS region. */
  region?: string;
  /** The registry speaks plain HTTP. */
  insecure?: boolean;
}

/** A file that `flux install --export` wrote, and so must write again. */
export interface FluxExport {
  text: string;
  flags: string[];
}

/** The rest of a provider's entry in a lock file, which changes with its version. */
export interface ProviderLock {
  constraints: Slot | undefined;
  /** The terms that no pin moves. */
  fixedTerms: string[];
  /** The slot runs from the first hash to the end of the last. */
  hashes: { slot: Slot; separator: string } | undefined;
  /** The root calls modules that are not in the repository. */
  callsRemote: boolean;
}

export interface UsedApi {
  apiVersion: string;
  kind: string;
  at: Position;
}

export interface Pin extends PinPlace {
  source: PinSource;
  /** For a range, the version that it starts from. */
  version: Version;
  slot: Slot;
  /** Set when the slot holds a range. */
  range?: RangeDialect;
  /** An OCI tag, which spells `+` as `_`. */
  isTag?: boolean;
  /** The digest or commit that moves with the tag. */
  digest?: Slot;
  /** The releases, module calls or node classes that take this version. */
  users: string[];
  /** The Flux roots that apply it, or the folders of its Terraform. */
  roots: string[];
  /** The clusters that run it. None for Terraform, or for a manifest that no root reaches. */
  clusters: DeclaredCluster[];
  /** It is typed in a patch, not in the object's own manifest. */
  isPatch?: boolean;
  /** For a module, such as `modules/karpenter`. */
  submodule?: string;
  /** For a version in gitops.yaml: the generated pin that holds the same version. */
  generated?: Pin;
  /** For a version in gitops.yaml: the line of a merge base that spells it out. */
  baseLine?: Slot;
  lock?: ProviderLock;
  exported?: FluxExport;
  /** For Flux: the first use of each of its APIs in the clusters that run it. */
  usedApis?: UsedApi[];
}

export interface Skip extends SkippedPin {
  users: string[];
  roots: string[];
  /** It decides nothing that runs. */
  inert?: boolean;
  /** It is a pin again once a broken build is mended, so its pull request must stay. */
  isTemporary?: boolean;
  /** For a range that can be widened. The files do not tell which version runs, so it is not among the pins. */
  widenable?: Pin;
}

/** It stands for a file that could not be read, so nothing tells which release or module it is. */
export const isUnread = ({ users, inert }: Skip): boolean => users.length === 0 && !inert;

/** Every place that holds a version: those that can be moved, and those that cannot. */
export interface FoundPins {
  pins: Pin[];
  skipped: Skip[];
}

export function sortFound(found: (Pin | Skip)[]): FoundPins {
  const isExact = (one: Pin | Skip): one is Pin => "source" in one && !one.range;
  const asSkip = (one: Pin | Skip): Skip =>
    "source" in one ? { ...skipOf(one, skipAs("range", `"${one.slot.text}" is a range`)), widenable: one } : one;
  return { pins: found.filter(isExact), skipped: found.flatMap((one) => (isExact(one) ? [] : asSkip(one))) };
}

export const listWithRanges = ({ pins, skipped }: FoundPins): Pin[] => [
  ...pins,
  ...skipped.flatMap(({ widenable }) => widenable ?? []),
];

export type ClusterOf = (file: string) => string | null;

export function placeOf({ type, name, cluster, file, line }: PinPlace): PinPlace {
  return { type, name, cluster, file, line };
}

export function byPlace(a: Omit<PinPlace, "type">, b: Omit<PinPlace, "type">): number {
  return byText(a.file, b.file) || a.line - b.line;
}

export function skipOf(pin: Pin, { code, reason }: Unmovable): Skip {
  return { ...placeOf(pin), users: pin.users, roots: pin.roots, code, reason };
}
