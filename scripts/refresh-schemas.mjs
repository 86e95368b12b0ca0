// Writes the tables of Kubernetes' and Flux's kinds in src/model/facts: names, types, required fields and choices.
// It asks the API server of kubectl's current context, which must be a plain one, and the installed flux.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: 2 ** 28 });
const ask = (path) => JSON.parse(run("kubectl", "get", "--raw", path));
const mapValues = (map, change) => Object.fromEntries(Object.entries(map).map(([key, one]) => [key, change(one, key)]));

const FACTS = [
  ...["type", "enum", "required", "pattern", "nullable", "minimum", "maximum"],
  ...["minLength", "maxLength", "minItems", "maxItems"],
  ...["x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string", "x-kubernetes-list-map-keys"],
];
const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** Such as `core.v1.Container`. */
const shorten = (name) => name.split(".").slice(-3).join(".");

/** `refer` hears of each named type that the schema uses. */
function keepFacts(schema, refer) {
  const reference = (schema.allOf?.[0] ?? schema).$ref;
  if (reference) return { $ref: refer(reference.split("/").at(-1)) };
  const facts = Object.fromEntries(FACTS.filter((key) => key in schema).map((key) => [key, schema[key]]));
  if (["int32", "byte"].includes(schema.format)) facts.format = schema.format;
  if (["map", "set"].includes(schema["x-kubernetes-list-type"]))
    facts["x-kubernetes-list-type"] = schema["x-kubernetes-list-type"];
  // Go's zero values are listed as defaults too, and say nothing.
  if (schema.default && typeof schema.default !== "object") facts.default = schema.default;
  if (schema.oneOf) facts.type = schema.oneOf.map(({ type }) => type);
  for (const key of ["items", "additionalProperties"]) if (schema[key]) facts[key] = keepFacts(schema[key], refer);
  if (schema.properties) {
    const isWhole = "apiVersion" in schema.properties && "metadata" in schema.properties;
    facts.properties = mapValues(schema.properties, (field, key) =>
      isWhole && key === "status" ? OPEN : keepFacts(field, refer),
    );
  }
  return schema.type === "object" && !schema.properties && !schema.additionalProperties ? OPEN : facts;
}

/** Nobody keeps these in git. A CRD's own schema is large, and is left to the cluster. */
const LEFT_OUT = /Review$|^(Binding|ComponentStatus|Event|CustomResourceDefinition|ResourceSlice|VolumeAttachment)$/;

function readKubernetes() {
  const { major, minor } = ask("/version");
  const table = { version: `${major}.${parseInt(minor)}`, kinds: {}, types: {} };
  const paths = Object.keys(ask("/openapi/v3").paths).filter((path) => /^api(s\/[^/]+)?\/v\d+$/.test(path));
  for (const path of paths.sort()) {
    const { schemas } = ask(`/openapi/v3/${path}`).components;
    const refer = (name) => {
      table.types[shorten(name)] ??= keepFacts(schemas[name], refer);
      return shorten(name);
    };
    const { groupVersion, resources } = ask(`/${path}`);
    for (const { kind, namespaced } of resources.filter(({ name }) => !name.includes("/"))) {
      const name = Object.keys(schemas).find((one) => one.startsWith("io.k8s.") && one.endsWith(`.${kind}`));
      if (name && !LEFT_OUT.test(kind)) table.kinds[`${groupVersion}/${kind}`] = { type: refer(name), namespaced };
    }
  }
  return table;
}

function readFlux() {
  const extras = "--components-extra=image-reflector-controller,image-automation-controller,source-watcher";
  const objects = parseAllDocuments(run("flux", "install", "--export", extras)).map((document) => document.toJS());
  const table = { version: /\d+\.\d+/.exec(run("flux", "--version"))[0], kinds: {}, types: {} };
  for (const { spec } of objects.filter((object) => object?.kind === "CustomResourceDefinition")) {
    for (const { name, schema } of spec.versions.filter(({ deprecated }) => !deprecated)) {
      const type = `${name}.${spec.names.kind}`;
      table.kinds[`${spec.group}/${name}/${spec.names.kind}`] = { type, namespaced: spec.scope === "Namespaced" };
      table.types[type] = keepFacts(schema.openAPIV3Schema);
    }
  }
  return table;
}

/** One line for each kind and type, so that a refresh can be reviewed. */
function writeTable(file, { version, kinds, types }) {
  const lines = (map) =>
    Object.keys(map)
      .sort()
      .map((key) => `    ${JSON.stringify(key)}: ${JSON.stringify(map[key])}`)
      .join(",\n");
  const text = `{\n  "version": "${version}",\n  "kinds": {\n${lines(kinds)}\n  },\n  "types": {\n${lines(types)}\n  }\n}\n`;
  writeFileSync(new URL(`../src/model/facts/${file}`, import.meta.url), text);
}

writeTable("kubernetes-schemas.json", readKubernetes());
writeTable("flux-schemas.json", readFlux());
