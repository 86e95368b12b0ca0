// Brings YAML texts into one style, so that a formatter's work does not count as an edit of every line.
import { parseAllDocuments, Scalar, visit } from "yaml";
import { parseLeniently } from "../../../base/yaml-mend";

/** The indentation of a text: its step, and whether a list's dashes are indented below their key. */
function indentationOf(text: string): { indent: number; indentSeq: boolean } {
  const step = /^[^\s#-].*:\n( +)[^\s#-]/m.exec(text) ?? /^[^\s#-].*:\n( +)-/m.exec(text);
  return { indent: step?.[1]?.length ?? 2, indentSeq: !/^( *)[^\s#-].*:\n\1- /m.test(text) };
}

/** `text` with the indentation of `model`, and with its comments. Both must be valid YAML. */
export function restyleYaml(text: string, model: string): string {
  return parseLeniently(text, (one) => [...parseAllDocuments(one, { logLevel: "silent" })])
    .map((document) => {
      visit(document, {
        Scalar(_key, node) {
          if (node.type === Scalar.QUOTE_SINGLE) node.type = Scalar.QUOTE_DOUBLE;
        },
      });
      return document.toString({ ...indentationOf(model), lineWidth: 0 });
    })
    .join("");
}
