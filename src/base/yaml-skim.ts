// Reads many manifests when only a few places in each are asked for. js-yaml gives the data and the offsets of the
// scalars. Any other place costs a parse with `yaml`, which also says what is wrong with a text that js-yaml refuses.
import { EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarEvent } from "js-yaml";
import { dig, type Data, type KeyPath } from "./data";
import { withLineFeeds } from "./encoding";
import { countLines } from "./line-starts";
import { InputError, orInputError, startOf } from "./located";
import { lazy } from "./once";
import { parseYaml, type ScalarSource, type YamlDocument } from "./yaml";
import { constructDocuments } from "./yaml-data";
import { checkSize, MANIFEST_LIMITS } from "./yaml-limits";
import { mendYaml, type MendedYaml } from "./yaml-mend";

export type SkimmedDocument = Pick<YamlDocument, "file" | "value" | "at" | "scalarAt">;

/** These keys hold most of a manifest's text, and hardly anyone asks for a place in them. */
const BULK = new Set(["values", "data", "stringData", "binaryData", "labels", "annotations"]);

const namePath = (path: KeyPath): string => path.map((key) => `\0${key}`).join("");

const isInline = ({ style, valueStart }: ScalarEvent): boolean =>
  valueStart >= 0 && style !== SCALAR_STYLE.LITERAL_BLOCK && style !== SCALAR_STYLE.FOLDED_BLOCK;

function describeScalar(text: string, event: ScalarEvent): ScalarSource {
  const isPlain = event.style === SCALAR_STYLE.PLAIN;
  const quote = isPlain ? 0 : 1;
  const [start, end] = [event.valueStart - quote, event.valueEnd + quote];
  return { text: getScalarValue(text, event), start, end, style: isPlain ? "plain" : "quoted" };
}

interface OpenNode {
  type: number;
  /** Undefined inside what is passed over. */
  path: string | undefined;
  children: number;
  key?: string;
}

function noteScalars({ events, text }: MendedYaml): Map<string, ScalarSource> {
  const scalars = new Map<string, ScalarSource>();
  const open: OpenNode[] = [];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const parent = open.at(-1);
    let path: string | undefined = parent ? parent.path : "";
    if (parent && path !== undefined && parent.type !== EVENT_ID.DOCUMENT) {
      const index = parent.children++;
      const isKey = parent.type === EVENT_ID.MAPPING && index % 2 === 0;
      if (isKey) parent.key = event.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : undefined;
      const step = parent.type === EVENT_ID.MAPPING ? parent.key : String(index);
      path = isKey || step === undefined || BULK.has(step) ? undefined : path + namePath([step]);
    }
    if (event.type === EVENT_ID.SCALAR) {
      if (path !== undefined && isInline(event)) scalars.set(path, describeScalar(text, event));
    } else if (event.type !== EVENT_ID.ALIAS) open.push({ type: event.type, path, children: 0 });
  }
  return scalars;
}

function recallDocument(file: string, text: string, value: Data, scalars: Map<string, ScalarSource>): SkimmedDocument {
  const lines = lazy(() => countLines(withLineFeeds(text)));
  const parsed = lazy(() => {
    const documents = orInputError(() => parseYaml(file, text));
    return documents instanceof InputError ? undefined : documents.find((one) => one.value !== null);
  });
  return {
    file,
    value,
    at(path) {
      const scalar = scalars.get(namePath(path));
      if (!scalar) return parsed()?.at(path) ?? startOf(file);
      const { line, col } = lines().linePos(scalar.start);
      return { file, line, column: col };
    },
    scalarAt: (path) =>
      dig(value, ...path) === null ? undefined : (scalars.get(namePath(path)) ?? parsed()?.scalarAt(path)),
  };
}

/** Gives what `parseYaml` gives. For a text of one document it is quicker, and keeps no syntax tree. */
export function skimYaml(file: string, text: string): SkimmedDocument[] {
  checkSize(file, text.length, MANIFEST_LIMITS);
  const read = mendYaml(text);
  const [value, second] = (read?.edits.length === 0 && constructDocuments(read)) || [];
  if (!read || value === undefined || second !== undefined) return parseYaml(file, text);
  return [recallDocument(file, text, value, noteScalars(read))];
}
