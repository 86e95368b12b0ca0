import { boolYaml11Tag, intCoreTag } from "js-yaml";
import { isDataMap, type Data, type DataMap } from "../../base/data";
import type { KubeObject } from "./model";
import { kubeObject } from "./object";
import { inspectYaml, readYamlData, STANDARD_SCHEMA, type InspectedYaml } from "../../base/yaml-data";

/** Helm's parser follows YAML 1.1 in these two. */
const HELM_SCHEMA = STANDARD_SCHEMA.withTags(boolYaml11Tag, {
  ...intCoreTag,
  resolve: (source, ...rest) => (/^0[0-7]+$/.test(source) ? parseInt(source, 8) : intCoreTag.resolve(source, ...rest)),
});

const HELM_DIALECT = { schema: HELM_SCHEMA, repeatedKeys: true };

/**
 * One document as Helm reads it: `yes` and `off` are booleans, `0644` is octal, and the last of two equal keys wins.
 * Undefined when it is not YAML.
 */
export function parseAsHelm(text: string): Data | undefined {
  return readYamlData(text, HELM_DIALECT);
}

export const inspectAsHelm = (text: string): InspectedYaml => inspectYaml(text, HELM_DIALECT);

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
