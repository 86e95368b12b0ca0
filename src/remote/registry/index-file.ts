import { InputError, unlessRefused } from "../../base/located";
import { dig, isRecord, listAt, textAt, type KeyPath } from "../../base/data";
import { decode } from "../../base/encoding";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import { MANIFEST_LIMITS } from "../../base/yaml-limits";
import { versionOf, type ChartVersion } from "./chart";
import { invalid } from "../http/failure";
import { scanCharts, scanEntries, scanVersion } from "./index-scan";
import { tooLarge } from "../http/limits";

export interface IndexEntry {
  summary: ChartVersion;
  /** Everything that the entry holds. Parsed only when asked for. */
  fields(): unknown;
}

/** A chart's entries in the index's own order, or undefined when it has no such chart. */
export type ChartIndex = (chart: string) => IndexEntry[] | undefined;

/** Parsing YAML takes some 40 times its size in memory. */
const WHOLE = { bytes: MANIFEST_LIMITS.bytes, of: "a YAML index that is not laid out in blocks, as Helm writes it" };

type Parsed = Pick<YamlDocument, "value" | "sourceAt">;

function entriesAt(document: Parsed, path: KeyPath): IndexEntry[] {
  return listAt(document.value, ...path).flatMap((fields, index) => {
    const version = document.sourceAt([...path, index, "version"]) ?? textAt(fields, "version");
    return version ? { summary: versionOf(version, fields), fields: () => fields } : [];
  });
}

function parseJson(text: string): Parsed | undefined {
  try {
    return { value: JSON.parse(text) as Parsed["value"], sourceAt: () => undefined };
  } catch {
    return undefined;
  }
}

const NOT_AN_INDEX = "Check that the URL is that of a Helm repository, and that no login page is in between.";

function parseWhole(bytes: Buffer, what: string): Parsed | undefined {
  const { text } = decode(bytes);
  const json = /^\s*\{/.test(text) ? parseJson(text) : undefined;
  if (json || /^\s*</.test(text)) return json;
  if (text.length > WHOLE.bytes) throw tooLarge(what, WHOLE);
  try {
    return parseYaml(what, text)[0];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (/^(aliases expand|nesting is deeper)/.test(error.message))
      throw invalid(`${what} cannot be read: ${error.message}`);
    // The parser's own message may quote the text, and an error page may repeat a credential.
    throw invalid(`${what} is not a Helm index: line ${error.errors[0]?.line} is not valid YAML`, NOT_AN_INDEX);
  }
}

/** Reads an index of any layout. `what` names it in messages. */
export function parseIndex(bytes: Buffer, what: string): ChartIndex {
  const document = parseWhole(bytes, what);
  const entries = dig(document?.value, "entries");
  if (!document || (entries !== null && !isRecord(entries))) {
    throw invalid(`${what} is not a Helm index: it has no "entries"`, NOT_AN_INDEX);
  }
  return (chart) => (dig(entries, chart) === undefined ? undefined : entriesAt(document, ["entries", chart]));
}

/** Undefined when the piece cannot stand alone, as when it uses an anchor from elsewhere. */
function parsePiece(latin1: string): YamlDocument | undefined {
  return unlessRefused(() => parseYaml("", `${Buffer.from(latin1, "latin1").toString()}\n`)[0]);
}

/** Gives what `parseIndex` gives, but parses as little as it can. */
export function readIndex(bytes: Buffer, what: string): ChartIndex {
  // One character for each byte: no decoding, and a long string of this kind stays outside the heap.
  const text = bytes.toString("latin1");
  const lists = scanCharts(text);
  if (!lists) return parseIndex(bytes, what);
  return scannedIndex(lists, text, what);
}

function scannedIndex(lists: Map<string, string>, text: string, what: string): ChartIndex {
  let parsed: ChartIndex | undefined;
  const whole: ChartIndex = (chart) => (parsed ??= parseIndex(Buffer.from(text, "latin1"), what))(chart);

  return (chart) => {
    const list = lists.get(chart);
    if (list === undefined) return undefined;
    const pieces = scanEntries(list);
    if (!pieces) {
      const document = parsePiece(`list:${list}`);
      return document ? entriesAt(document, ["list"]) : whole(chart);
    }
    const entries: IndexEntry[] = [];
    for (const piece of pieces) {
      const summary = scanVersion(piece);
      const position = entries.length;
      if (summary) {
        entries.push({ summary, fields: () => dig(parsePiece(piece)?.value, 0) ?? whole(chart)?.[position]?.fields() });
        continue;
      }
      const document = parsePiece(piece);
      if (!document) return whole(chart);
      entries.push(...entriesAt(document, []));
    }
    return entries;
  };
}
