import { parseDocument, visit } from "yaml";
import { isDataMap, type Data, type DataMap } from "../../base/data";
import type { KubeObject } from "./model";
import { kubeObject } from "./object";

const TRUE = /^(?:y|Y|yes|Yes|YES|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|off|Off|OFF)$/;

/**
 * One document as Helm reads it: `yes` and `off` are booleans, `0644` is octal, and the last of two equal keys wins.
 * Undefined when it is not YAML.
 */
export function parseAsHelm(text: string): Data | undefined {
  try {
    const document = parseDocument(text, { uniqueKeys: false, merge: true, logLevel: "silent" });
    if (document.errors.some(({ code }) => code !== "MULTIPLE_DOCS")) return undefined;
    visit(document, {
      Scalar(place, node) {
        const source = node.source ?? "";
        if (place === "key" || node.type !== "PLAIN" || node.tag) return;
        if (TRUE.test(source) || FALSE.test(source)) node.value = TRUE.test(source);
        else if (/^0[0-7]+$/.test(source)) node.value = parseInt(source, 8);
      },
    });
    // Through JSON, as in Helm; that also refuses an alias that holds itself.
    return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: 10_000 }))) as Data;
  } catch {
    return undefined;
  }
}

/** A file of Helm values. Undefined unless it is a map, or empty. */
export function parseValues(text: string): DataMap | undefined {
  const value = parseAsHelm(text);
  return value === null ? {} : isDataMap(value) ? value : undefined;
}

const CRD_HEAD = /^(?:#.*\n|\n)*apiVersion: \S+\nkind: CustomResourceDefinition\nmetadata:\n[^]*?^(?=spec:)/my;

/** CRDs are most of a repository's bytes and are seldom looked into, so only their heads are parsed at once. */
export function parseObject(text: string, parse: (text: string) => Data | undefined): KubeObject | undefined {
  CRD_HEAD.lastIndex = 0;
  const head = CRD_HEAD.exec(text)?.[0];
  const object = kubeObject(parse(head ?? text));
  if (!head || !object) return object;
  let value: DataMap | undefined;
  return {
    ...object,
    get value() {
      return (value ??= kubeObject(parse(text))?.value ?? object.value);
    },
  };
}
