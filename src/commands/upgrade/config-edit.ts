// Gives one cluster's setting a new value in gitops.yaml, and changes no other byte and no other cluster.
import { isDeepStrictEqual } from "node:util";
import { isMap } from "yaml";
import { dig, mergeMaps, type Data, type DataMap } from "../../base/data";
import { findLineEnd, withLineFeeds } from "../../base/encoding";
import { InputError, orInputError } from "../../base/located";
import { parseConfig, type Config } from "../../model/config/load";
import { typeWholeFile } from "../../repository/declared/kustomize/documents";
import { findSlot } from "../../repository/declared/kustomize/typed";
import type { TextEdit } from "../bump";

const nest = (path: string[], value: string): Data => path.reduceRight<Data>((inner, key) => ({ [key]: inner }), value);

/** The keys are the schema's own, or names that it restricts to plain words. */
const writeEntry = ([key, ...rest]: string[], value: string): string =>
  `${key}: ${rest.length > 0 ? `{ ${writeEntry(rest, value)} }` : `"${value}"`}`;

function replaceInPlace({ file, document }: Config, text: string, path: string[], value: string): TextEdit[] {
  const slot = findSlot(typeWholeFile(document, text), ...path);
  return slot?.offset === undefined ? [] : [{ file, offset: slot.offset, from: slot.text, to: value }];
}

/** Adds the setting to the deepest map on its path that exists. */
function insertEntry({ file, document }: Config, text: string, path: string[], value: string): TextEdit[] {
  const depth = path.findIndex((_key, index) => !document.find(path.slice(0, index + 1)));
  const { node, key } = (depth > 0 && document.find(path.slice(0, depth))) || {};
  if (!key?.range) return [];
  const entry = writeEntry(path.slice(depth), value);
  if (isMap(node) && node.flow && node.range) {
    return [{ file, offset: node.range[0] + 1, from: "", to: ` ${entry}${node.items.length > 0 ? "," : " "}` }];
  }
  const columnOf = (offset: number): number => offset - withLineFeeds(text).lastIndexOf("\n", offset) - 1;
  const indent = isMap(node) && node.range ? columnOf(node.range[0]) : columnOf(key.range[0]) + 2;
  const offset = key.range[1] + text.slice(key.range[1]).search(/[\r\n]|$/);
  return [{ file, offset, from: "", to: `${findLineEnd(text)}${" ".repeat(indent)}${entry}` }];
}

/** Undefined when aliases or merge keys share the place with another cluster. */
export function editSetting(
  config: Config,
  text: string,
  cluster: string,
  path: string[],
  value: string,
): TextEdit | undefined {
  const wanted = config.clusters.map(({ key, settings }) =>
    key === cluster ? mergeMaps(settings as DataMap, nest(path, value) as DataMap) : settings,
  );
  const own = ["clusters", cluster, ...path];
  const isInherited = dig(config.document.value, ...own) === undefined;
  return [
    ...replaceInPlace(config, text, isInherited ? ["defaults", ...path] : own, value),
    ...insertEntry(config, text, own, value),
  ].find(({ offset, from, to }) => {
    const edited = orInputError(() =>
      parseConfig(config.file, text.slice(0, offset) + to + text.slice(offset + from.length)),
    );
    return (
      !(edited instanceof InputError) &&
      isDeepStrictEqual(
        edited.clusters.map(({ settings }) => settings),
        wanted,
      )
    );
  });
}
