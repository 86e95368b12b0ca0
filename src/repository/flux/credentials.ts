// Tells by its key that a value typed outside any Secret is a credential.
import { isAlias, isMap, isScalar, isSeq, parseAllDocuments, type Document } from "yaml";
import { parseLeniently } from "../../base/yaml-mend";
import { isDataMap, type Data } from "../../base/data";
import { HIDDEN } from "./secrets";

export type Scalar = string | number;

const CREDENTIAL =
  /(?:pass(?:word|wd|phrase)|(?:^| )(?:pass|pwd?)|token|secret|credential|(?:api|access|secret|private|license|encryption|signing|master|auth|account|app|client|shared) ?key|secret key base|connection string|dsn)s?(?: (?:value|hash|data|string|base64|b64|\d+))?$/;
const NAMES_A_CREDENTIAL = /(?:^| )(?:existing|external|pull|tls|cert|use|create|automount|mount|max|min|num) /;
const SETTING =
  /(?:^| )(?:names?|namespace|refs?|keys?|path|file|type|kind|mode|class|store|source|provider|enabled|create|seconds|ttl|audience|length|policy|interval)$|^existing /;
const HOLDS_CREDENTIALS =
  /^(?:(?:password|token|secret|credential|api key)s?|string data|secret (?:env|data)|env secrets?)$/;
/** The cheap test that spares most texts a parse. */
const MAY_HOLD_CREDENTIAL = /pass|pw|token|secret|credential|key|dsn|connection|stringData/i;

const splitWords = (key: string): string =>
  key
    .replace(/(?<=[a-z])(?=[A-Z\d])/g, " ")
    .replace(/[^a-z\d]+/gi, " ")
    .trim()
    .toLowerCase();

function isCredentialKey(key: string): boolean {
  if (!MAY_HOLD_CREDENTIAL.test(key)) return false;
  const words = splitWords(key);
  // A pull secret or a TLS secret is the name of an object, but a TLS password is a password.
  const isName =
    NAMES_A_CREDENTIAL.test(words) &&
    !/pass(?:word|wd|phrase)$|(?:private|api) key$|(?<!max|min|num) token$/.test(words);
  return CREDENTIAL.test(words) && !isName && !/^(?:existing|automount) /.test(words);
}

/** `keys` lead to a scalar, without the indexes of lists. */
function isCredentialPath(keys: string[]): boolean {
  // The schema of a CRD describes credentials, and holds none.
  if (keys.includes("openAPIV3Schema")) return false;
  const [key = "", parent = ""] = [keys.at(-1), keys.at(-2)];
  if (isCredentialKey(key)) return true;
  if (key === "value") return isCredentialKey(parent);
  return (
    MAY_HOLD_CREDENTIAL.test(parent) && HOLDS_CREDENTIALS.test(splitWords(parent)) && !SETTING.test(splitWords(key))
  );
}

/** An environment variable and a JSON patch say in a sibling field what their `value` is. */
export function extendPath(keys: string[], key: string, sibling: (name: string) => unknown): string[] {
  const label = key === "value" ? (sibling("name") ?? sibling("path") ?? sibling("key")) : undefined;
  if (typeof label === "string") return [...keys, label.slice(label.lastIndexOf("/") + 1), key];
  // In these references, `secretKey` names an entry of a Secret.
  const isReference = key === "secretKey" && (sibling("remoteRef") ?? sibling("secretName")) !== undefined;
  return [...keys, isReference ? "key" : key];
}

/** In a command's arguments, a flag says what the next one is. */
function extendListPath(keys: string[], previous: unknown, item: unknown): string[] {
  const isFlag = (text: unknown): text is string => typeof text === "string" && /^--?[a-z][\w.-]*$/i.test(text);
  return isFlag(previous) && isCredentialKey(previous) && !String(item).startsWith("-") ? [...keys, previous] : keys;
}

/** Replaces each string and number in some data. */
export function mapScalars(value: Data, replace: (scalar: Scalar, keys: string[]) => Data, keys: string[] = []): Data {
  if (typeof value === "string" || typeof value === "number") return replace(value, keys);
  if (Array.isArray(value))
    return value.map((item, index) => mapScalars(item, replace, extendListPath(keys, value[index - 1], item)));
  if (!isDataMap(value)) return value;
  const sibling = (name: string): unknown => value[name];
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapScalars(item, replace, extendPath(keys, key, sibling))]),
  );
}

/** These say that there is no credential, or where to get one. */
const NO_CREDENTIAL = /^(?:|true|false|\$\{\w+\}|\$\(\w+\))$/i;

export const isCredential = (scalar: Scalar, keys: string[]): boolean =>
  isCredentialPath(keys) && !NO_CREDENTIAL.test(String(scalar));

export function findCredentials(value: Data): string[] {
  const found: string[] = [];
  mapScalars(value, (scalar, keys) => (isCredential(scalar, keys) ? found.push(String(scalar)) : 0));
  return found;
}

type Range = [start: number, end: number];

function findRanges(document: Document, node: unknown, keys: string[]): Range[] {
  if (isSeq(node))
    return node.items.flatMap((item, index) =>
      findRanges(document, item, extendListPath(keys, node.get(index - 1), node.get(index))),
    );
  if (isMap(node)) {
    return node.items.flatMap(({ key, value }) => {
      const path = extendPath(keys, String(key), (name) => node.get(name));
      return findRanges(document, value, path);
    });
  }
  const scalar = isAlias(node) && isCredentialPath(keys) ? node.resolve(document) : node;
  if (!isScalar(scalar) || !scalar.range) return [];
  const { value, range } = scalar;
  if (typeof value !== "string" && typeof value !== "number") return [];
  return isCredential(value, keys) ? [[range[0], range[1]]] : [];
}

const ASSIGNMENT = /(?<![\w.-])([\w.-]{2,80})(["']?(?:[ \t]*=[ \t]*|:[ \t]+|:(?=["'])))(?=([^\s|>{[].*))/g;

function findAssignments(text: string): Range[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(({ 0: head, 1: key = "", 3: rest = "", index }): Range[] => {
    const value = /^"(?:\\.|[^"\\])*"|^'(?:''|[^'])*'/.exec(rest)?.[0] ?? rest.trimEnd();
    const start = index + head.length;
    return isCredential(value.replace(/^["']|["']$/g, ""), [key]) ? [[start, start + value.length]] : [];
  });
}

const parseDocuments = (text: string): Document.Parsed[] => [
  ...parseAllDocuments(text, { uniqueKeys: false, prettyErrors: false }),
];

/** Replaces the credentials in the text of a file: YAML, JSON, or lines that assign values. */
export function replaceCredentials(text: string, replace: (written: string) => string): string {
  if (!/[:=]/.test(text) || !MAY_HOLD_CREDENTIAL.test(text)) return text;
  const documents = /:\s|":/.test(text) ? parseLeniently(text, parseDocuments) : [];
  const parsed = documents.flatMap((document) => findRanges(document, document.contents, []));
  const assigned = findAssignments(text).filter(([start]) => !parsed.some(([from, to]) => from <= start && start < to));
  let [result, done] = ["", 0];
  for (const [start, end] of [...parsed, ...assigned].sort(([a], [b]) => a - b)) {
    if (end <= done) continue;
    const written = text.slice(Math.max(start, done), end).trimEnd();
    result += text.slice(done, Math.max(start, done)) + replace(written);
    done = Math.max(start, done) + written.length;
  }
  return result + text.slice(done);
}

/** What follows text that is hidden already, such as the next argument of a command, is left to be read. */
export const hideCredentials = (text: string): string =>
  replaceCredentials(text, (written) => (/^["']?\(hidden[,)]/.test(written) ? written : HIDDEN));
