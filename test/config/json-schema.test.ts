import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { jsonSchemaText } from "../../src/model/config/json-schema";
import { example } from "../manifests/samples";
import { oneCluster } from "../support/config";

describe("the editor's JSON Schema", () => {
  const accepts = new Ajv({ strict: false, unicodeRegExp: false, validateFormats: false }).compile(
    JSON.parse(jsonSchemaText()),
  );

  test.each([
    ...["minimal.yaml", "gpu-training.yaml", "fleet.yaml"].map((name) => [name, example(name)]),
    ["every key", readFileSync(new URL("../generate/every-key.yaml", import.meta.url), "utf8")],
    ["null", oneCluster("promote: null\ntags: { a: null }\nnodeGroups: { system: { taints: null, amiFamily: null } }")],
  ])("accepts %s", (_name, text) => {
    accepts(parse(text));
    expect(accepts.errors).toBeNull();
  });

  test.each(["regoin: x", "nodeGroups: { g: { efa: maybe } }", "nodePools: { p: { amiFamily: ubuntu } }"])(
    "marks %s",
    (body) => {
      expect(accepts(parse(oneCluster(body)))).toBe(false);
    },
  );
});
