// Helm, kustomize and Flux read YAML with Go's parsers, which take some text that the standard forbids and that both of
// our parsers refuse. This rewrites such text so that it means the same by the standard. No line moves.
import { parseEvents, YAMLException, type Event } from "js-yaml";
import { MANIFEST_LIMITS, MiB } from "./yaml-limits";

interface Edit {
  at: number;
  removed: number;
  added: string;
}

/** Each edit costs a parse, and a bracket that is never closed would ask for one on every line. */
const MOST_PARSED = 32 * MiB;

function findEdit(text: string, { reason, mark }: YAMLException): Edit | undefined {
  const at = mark?.position ?? 0;
  const lineStart = text.lastIndexOf("\n", at - 1) + 1;
  // Between brackets or quotes, indentation means nothing.
  if (reason === "deficient indentation" && text.slice(lineStart, at).trim() === "" && at < text.length)
    return { at: lineStart, removed: 0, added: " ".repeat(64) };
  if (reason === "unknown escape sequence" && text[at] === "'") return { at, removed: 1, added: "x27" };
  return /^\S#/.test(text.slice(at - 1, at + 1)) ? { at, removed: 0, added: " " } : undefined;
}

export interface MendedYaml {
  /** The same text, unless it needed mending. */
  text: string;
  events: Event[];
  /** Where an offset in `text` is in the text as it was written. */
  locate: (offset: number) => number;
}

/** Undefined when the text is not YAML for another reason. */
export function mendYaml(written: string): MendedYaml | undefined {
  const edits: Edit[] = [];
  const locate = (offset: number): number =>
    edits.reduceRight(
      (here, { at, removed, added }) => Math.max(Math.min(here, at), here + removed - added.length),
      offset,
    );
  for (let text = written, parsed = 0; parsed < MOST_PARSED; parsed += text.length) {
    try {
      return { text, events: parseEvents(text, { maxDepth: MANIFEST_LIMITS.depth }), locate };
    } catch (error) {
      const edit = error instanceof YAMLException ? findEdit(text, error) : undefined;
      if (!edit) break;
      edits.push(edit);
      text = text.slice(0, edit.at) + edit.added + text.slice(edit.at + edit.removed);
    }
  }
  return undefined;
}
