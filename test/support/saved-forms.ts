import { isMap, isScalar, isSeq, parseAllDocuments, visit, type Document } from "yaml";

function eachDocument(text: string, change: (document: Document) => string) {
  return parseAllDocuments(text)
    .map((document) => change(document).replace(/^---\n/, ""))
    .join("---\n");
}

function flow(document: Document) {
  visit(document, (_key, node) => void ((isMap(node) || isSeq(node)) && (node.flow = true)));
  return document.toString();
}

/** Moves the first entry of each nested map into an anchored map that is merged back in. */
function merged(document: Document) {
  let count = 0;
  const maps = [];
  visit(document, { Map: (_key, node, path) => void (path.length > 1 && node.items.length > 0 && maps.push(node)) });
  for (const map of maps) {
    const inner = document.createNode({});
    inner.anchor = `part${++count}`;
    inner.items.push(map.items.shift());
    map.items.unshift(document.createPair("<<", inner));
  }
  return document.toString().replaceAll('"<<":', "<<:");
}

function json(document: Document) {
  visit(document, (_key, node) => {
    // JSON has no way to keep the zero of 1.30 but as text.
    if (isScalar(node) && typeof node.value === "number" && node.source !== `${node.value}`) node.value = node.source;
  });
  return `${JSON.stringify(document.toJS(), null, 2)}\n`;
}

const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

/** The ways in which people save a YAML file. Each takes block-style text with LF line ends. */
export const SAVED_FORMS: Record<string, (text: string) => string | Buffer> = {
  "a byte-order mark": (text) => `\uFEFF${text}`,
  "UTF-16 LE": utf16,
  "UTF-16 BE": (text) => utf16(text).swap16(),
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "carriage returns alone": (text) => text.replaceAll("\n", "\r"),
  "UTF-16 with CRLF": (text) => utf16(text.replaceAll("\n", "\r\n")),
  "no final newline": (text) => text.trimEnd(),
  "document markers": (text) => `---\n${text.replace(/^---\n/, "")}---\n`,
  comments: (text) => `# café: 1.2.3\n${text.replace(/^( *[\w.-]+:(?: [^|>\n]*)?)$/gm, "$1 # note: x")}# end\n`,
  "anchors and merge keys": (text) => eachDocument(text, merged),
  "flow style": (text) => eachDocument(text, flow),
  "JSON syntax": (text) => eachDocument(text, json),
};

/** For `tempRepo(files, AWKWARD_FOLDER)`. */
export const AWKWARD_FOLDER = "mes dépôts (été)";
