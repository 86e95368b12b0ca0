// YAML as plain data, for text that no message points into. js-yaml reads it about three times as fast as `yaml`,
// which yaml.ts needs for the position of any node and for the cause of a fault.
import {
  constructFromEvents,
  CORE_SCHEMA,
  dump,
  DUMP_SCHEMA,
  EVENT_ID,
  getScalarValue,
  intCoreTag,
  mergeTag,
  SCALAR_STYLE,
} from "js-yaml";
import type { Event, Schema } from "js-yaml";
import type { Data } from "./data";
import { isKeyOf, walkEvents } from "./yaml-events";
import { MANIFEST_LIMITS } from "./yaml-limits";
import { mendYaml, type MendedYaml } from "./yaml-mend";

export const STANDARD_SCHEMA = CORE_SCHEMA.withTags(mergeTag);

export interface YamlDialect {
  schema?: Schema;
  /** The last of two equal keys wins. Otherwise they are a fault. */
  repeatedKeys?: boolean;
}

const KNOWN_TAG = /^!!(?:str|int|float|bool|null|map|seq|merge)$/;

/** Keys stay as they are typed, so that `1.10` is never 1.1. Unknown tags are ignored, as Go's parsers ignore them. */
function keepAsTyped(events: Event[], text: string): void {
  walkEvents(events, (event, parent) => {
    if ("tagStart" in event && event.tagStart >= 0 && !KNOWN_TAG.test(text.slice(event.tagStart, event.tagEnd))) {
      event.tagStart = event.tagEnd = -1;
    }
    if (event.type !== EVENT_ID.SCALAR) return;
    const mayBeTyped = isKeyOf(parent) && /^[\w.+~-]+$/.test(text.slice(event.valueStart, event.valueEnd));
    if (mayBeTyped && event.style === SCALAR_STYLE.PLAIN) event.style = SCALAR_STYLE.SINGLE_QUOTED;
  });
}

/** Throws when aliases hold themselves, or expand past the limit. */
function expandAliases(value: unknown, written: number): Data {
  let budget = written + MANIFEST_LIMITS.aliased;
  const count = (_key: string, item: unknown): unknown => {
    if (--budget < 0) throw new RangeError("aliases expand past the limit");
    return item;
  };
  return JSON.parse(JSON.stringify(value, count)) as Data;
}

/** Undefined when the text is not YAML. */
export function constructDocuments(mended: MendedYaml | undefined, dialect: YamlDialect = {}): Data[] | undefined {
  if (!mended) return undefined;
  const { events, text } = mended;
  const { schema = STANDARD_SCHEMA, repeatedKeys = false } = dialect;
  try {
    keepAsTyped(events, text);
    const options = { source: text, schema, json: repeatedKeys, maxTotalMergeKeys: MANIFEST_LIMITS.aliased };
    const documents = constructFromEvents(events, options);
    const hasAliases = events.some(({ type }) => type === EVENT_ID.ALIAS);
    return (hasAliases ? expandAliases(documents, events.length) : documents) as Data[];
  } catch {
    return undefined;
  }
}

const firstOf = (documents: Data[] | undefined): Data | undefined => documents && (documents[0] ?? null);

/** The first document of a text, which is null for an empty one. Undefined when the text is not YAML. */
export function readYamlData(text: string, dialect: YamlDialect = {}): Data | undefined {
  return firstOf(constructDocuments(mendYaml(text), dialect));
}

function findRepeatedKey({ events, text }: MendedYaml): string | undefined {
  let repeated: string | undefined;
  walkEvents<Set<string> | undefined>(events, (event, parent) => {
    if (event.type === EVENT_ID.SCALAR && isKeyOf(parent)) {
      const key = getScalarValue(text, event);
      if (parent?.state?.has(key)) repeated ??= key;
      parent?.state?.add(key);
    }
    return event.type === EVENT_ID.MAPPING ? new Set() : undefined;
  });
  return repeated;
}

export interface InspectedYaml {
  /** As `readYamlData` gives it. */
  value: Data | undefined;
  /** The first key that one map has twice. */
  repeatedKey: string | undefined;
}

export function inspectYaml(text: string, dialect: YamlDialect): InspectedYaml {
  const mended = mendYaml(text);
  return { repeatedKey: mended && findRepeatedKey(mended), value: firstOf(constructDocuments(mended, dialect)) };
}

/** Go drops every underscore before it reads a number, and takes a base's letter in either case. */
const GO_NUMBER = /^[-+]?(?:0[box][-+]?[\da-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|\d{4}-\d\d?-\d\d?(?:[t ].*)?)$/i;

const KUBECTL_SCHEMA = DUMP_SCHEMA.withTags({
  ...intCoreTag,
  tagName: "!go-number",
  implicitFirstChars: null,
  identify: () => false,
  checkPattern: (source) => GO_NUMBER.test(source.replaceAll("_", "")),
});

/** One document that means the same in YAML 1.1, in YAML 1.2 and to kubectl. */
export function writeYamlData(value: Data): string {
  return dump(value, { schema: KUBECTL_SCHEMA, noRefs: true, lineWidth: -1, seqNoIndent: true });
}
