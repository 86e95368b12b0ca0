// What a type of pin must say about itself.
import type { Version } from "../../../base/versions";
import type { ChartMetadata, ChartVersion } from "../../../remote/registry";
import type { Slot } from "../../../repository/declared/kustomize/typed";
import type { Pin, PinSource, SkipCode } from "../../../repository/pins/pin";
import type { Objection } from "./objection";
import type { Publishers } from "./publishers";

export type UpdateKind = "patch" | "minor" | "major" | "ami";

/** Replaces `from`, which starts at `offset` in the file's decoded text. */
export interface TextEdit {
  file: string;
  offset: number;
  from: string;
  to: string;
}

/** Unquoted, `1.10` would read as the number 1.1. */
export function editSlot({ file, offset = 0, text, bare }: Slot, to: string): TextEdit {
  return { file, offset, from: text, to: bare && /^\d+\.\d*0$/.test(to) ? `"${to}"` : to };
}

/** Something that the reviewer must know, as plain text. */
export interface Note {
  /** `step` is to be done before or after merging, `risk` is an effect of merging, `info` is the rest. */
  level: "step" | "risk" | "info";
  text: string;
  url?: string;
}

/** Thrown where a lookup or an edit needs what this run lacks. Its pins are skipped, and the run does not fail. */
export class LookupSkip extends Error {
  readonly code: SkipCode;

  constructor(code: SkipCode, reason: string) {
    super(reason);
    this.code = code;
  }
}

export interface Datasource {
  /** The scope of a commit's title, and what the title calls the pin. */
  scope: string;
  noun: string;
  listVersions(source: PinSource, publishers: Publishers): Promise<ChartVersion[]>;
  /** What is published about one version, beyond its entry in the list. */
  readDetails?(source: PinSource, version: string, publishers: Publishers): Promise<ChartMetadata>;
  /** The list holds only names, so each version's details cost requests. */
  listsOnlyNames?(source: PinSource): boolean;
  /** The digest or commit that a tag stands for. */
  readDigest?(source: PinSource, tag: string, publishers: Publishers): Promise<string>;
  listLinks?(source: PinSource): string[];
  /** Its own grounds for holding a version back. `kubernetes` holds the minors of the clusters that run the pin. */
  listObjections?(pin: Pin, kubernetes: string[], publishers: Publishers): Objection[];
  /** What merging an update of it does, or needs. */
  listNotes?(pin: Pin, to: Version): Note[];
  /** The edits for a pin of which more changes than the version's text. `pins` all move with it. */
  rewrite?(pin: Pin, to: Version, publishers: Publishers, pins: Pin[]): Promise<TextEdit[]> | undefined;
  /**
   * Set where versions have no majors and minors. Every update is then of this kind, has a pull request of its own
   * even in a group, and never merges itself.
   */
  ownKind?: UpdateKind;
  /** A version such as `1.2` is a range, unless the source lists exactly that. */
  shortIsRange?: boolean;
  /** A version may be written with or without its `v`, and stays as it was. */
  hasOptionalV?: boolean;
}
