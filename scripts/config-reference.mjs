// Prints docs/config-reference.md from the JSON Schema that `generate` wrote for this project.
import { readFileSync } from "node:fs";

const schema = JSON.parse(readFileSync(new URL("../.gitops/gitops.schema.json", import.meta.url), "utf8"));

const branches = (node) => node.anyOf?.flatMap(branches) ?? [node];
const typesOf = (node) => [node.type ?? []].flat().filter((type) => type !== "null");
const NAMES = { string: "text", integer: "number", boolean: "boolean" };

function typeOf(node) {
  const all = branches(node).flatMap((one) => {
    const choices = (one.enum ?? ("const" in one ? [one.const] : undefined))?.filter((choice) => choice !== null);
    if (choices)
      return choices.length > 8 && typeof choices[0] === "number" ? "number" : choices.map((choice) => `\`${choice}\``);
    const [type] = typesOf(one);
    if (type === "array") return one.items.enum ? `list of ${typeOf(one.items)}` : "list";
    return type === "object" ? "map" : (NAMES[type] ?? []);
  });
  // One item needs no list, which the page says once.
  return all[0].startsWith("list") ? all[0] : [...new Set(all)].join(" or ");
}

/** The map of fixed keys below a node, and the path to it. */
function below(node, path) {
  for (const one of branches(node)) {
    if (one.properties) return { properties: one.properties, path, own: true };
    const [inner, step] = one.items ? [one.items, "[]"] : [one.additionalProperties, ".<name>"];
    const found = inner && below(inner, path + step);
    if (found) return { ...found, own: false };
  }
  return undefined;
}

function table(title, properties, prefix) {
  const [rows, later] = [[], []];
  const add = (keys, start) => {
    for (const [key, node] of Object.entries(keys)) {
      rows.push(`| \`${start}${key}\` | ${typeOf(node)} | ${node.description ?? ""} |`);
      const inner = key === "defaults" ? undefined : below(node, start + key);
      if (inner?.path.endsWith(".<name>")) later.push(inner);
      else if (inner) add(inner.properties, `${inner.path}.`);
    }
  };
  add(properties, "");
  const rest = later.flatMap((inner) => table(`\`${prefix}${inner.path}\``, inner.properties, ""));
  return ["", `## ${title}`, "", "| Key | Type | Meaning |", "| --- | --- | --- |", ...rows, ...rest];
}

const intro = [
  "# Config reference",
  "",
  "Every key of `gitops.yaml`. [The config](config.md) tells how layers, defaults and versions work. `defaults` takes the",
  "keys of a cluster, and a list of one text needs no brackets. `npm run regenerate` writes this page from the schema.",
];
console.log([...intro, ...table("Top level", schema.properties, "")].join("\n"));
