// Reads many manifests when only a few places in each are asked for. js-yaml gives the data and the offsets of the
// scalars. Any other place costs a parse with `yaml`, which also says what is wrong with a text that js-yaml refuses.
import { EVENT_ID, getScalarValue, SCALAR_STYLE, type Event, type ScalarEvent } from "js-yaml";
import { dig, type Data, type KeyPath } from "./data";
import { withLineFeeds } from "./encoding";
import { countLines } from "./line-starts";
import { startOf, unlessRefused } from "./located";
import { lazy } from "./once";
import { parseYaml, type ScalarSource, type YamlDocument } from "./yaml";
import { constructDocuments } from "./yaml-data";
import { isKeyOf, walkEvents, type Parent } from "./yaml-events";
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

/** A node that is not passed over. */
interface NamedNode {
  path: string;
  /** In a map, the key whose value comes next. */
  key?: string;
}

function nameNode(text: string, event: Event, parent: Parent<NamedNode | undefined> | undefined): string | undefined {
  if (!parent || parent.type === EVENT_ID.DOCUMENT) return "";
  const { state, type, index } = parent;
  if (!state) return undefined;
  if (isKeyOf(parent)) {
    state.key = event.type === EVENT_ID.SCALAR ? getScalarValue(text, event) : undefined;
    return undefined;
  }
  const step = type === EVENT_ID.MAPPING ? state.key : String(index);
  return step === undefined || BULK.has(step) ? undefined : state.path + namePath([step]);
}

function noteScalars({ events, text }: MendedYaml): Map<string, ScalarSource> {
  const scalars = new Map<string, ScalarSource>();
  walkEvents<NamedNode | undefined>(events, (event, parent) => {
    const path = nameNode(text, event, parent);
    if (path === undefined) return undefined;
    if (event.type === EVENT_ID.SCALAR && isInline(event)) scalars.set(path, describeScalar(text, event));
    return { path };
  });
  return scalars;
}

function recallDocument(file: string, text: string, value: Data, scalars: Map<string, ScalarSource>): SkimmedDocument {
  const lines = lazy(() => countLines(withLineFeeds(text)));
  const parsed = lazy(() => unlessRefused(() => parseYaml(file, text))?.find((one) => one.value !== null));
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
