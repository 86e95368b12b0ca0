import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { summarizeCrd } from "../../src/repository/change/crds";
import { defaultChanges } from "../../src/repository/change/defaults";
import { withoutSecrets } from "../../src/repository/change/hide";
import { withoutNoise } from "../../src/repository/change/objects";
import type { DataMap } from "../../src/base/data";

const version = (name: string, spec: object, rest: object = {}) => ({
  name,
  served: true,
  schema: { openAPIV3Schema: { properties: { spec } } },
  ...rest,
});
const crd = (...versions: object[]) => ({ spec: { versions } }) as DataMap;
const text = { type: "string" };
const BASE = { properties: { mode: { ...text, enum: ["a", "b"] }, rules: { items: { properties: { name: text } } } } };
const changed = (properties: object, rest: object = {}) =>
  crd(version("v1", { properties: { ...BASE.properties, ...properties }, ...rest }));

describe("a CRD's summary", () => {
  it.each<[DataMap, string, boolean]>([
    [changed({ more: { properties: { inner: text } } }), "v1 adds spec.more", false],
    [changed({ rules: { items: { properties: {} } } }), "v1 removes spec.rules[].name", true],
    [
      changed({ rules: { items: { properties: { name: { type: "integer" } } } } }),
      "v1 changes the type of spec.rules[].name",
      true,
    ],
    [changed({}, { required: ["mode"] }), "v1 now requires spec.mode", true],
    [changed({ mode: { ...text, enum: ["a"] } }), "v1 allows fewer values for spec.mode", true],
    [changed({ mode: { ...text, enum: ["a", "b", "c"] } }), "v1 allows more values for spec.mode", false],
    [changed({}, { "x-kubernetes-validations": [{ rule: "true" }] }), "v1 changes the validation of spec", false],
    [changed({}, { description: "Reworded." }), "no served version or field changes", false],
    [crd(version("v1", BASE), version("v2", BASE)), "now serves v2", false],
    [crd(version("v1", BASE, { served: false })), "no longer serves v1", true],
  ])("%#: says what matters", (after, line, breaking) => {
    expect(summarizeCrd(crd(version("v1", BASE)), after)).toEqual({ summary: [line], breaking });
  });
});

describe("changed defaults", () => {
  it("are overridden by the key itself, or by a null above it, but not by a neighbour", () => {
    const defaults = (n: number) => ({ a: { x: n, y: n }, b: { x: n }, c: [n] });
    const changes = defaultChanges(defaults(1), defaults(2), { a: { x: 0 }, b: null });
    expect(Object.fromEntries(changes.map(({ key, overridden }) => [key, overridden]))).toEqual({
      "a.x": true,
      "a.y": false,
      "b.x": true,
      c: false,
    });
  });

  it("do not call an empty map removed when it gains entries", () => {
    expect(defaultChanges({ resources: {} }, { resources: { cpu: 1 } }, {})).toMatchObject([
      { key: "resources.cpu", before: undefined },
    ]);
  });
});

describe("version noise", () => {
  it("goes from metadata, and stays in a selector, which cannot be changed", () => {
    const labels = { "helm.sh/chart": "web-1.0.0", chart: "web-1.0.0", app: "web" };
    const template = { metadata: { labels, annotations: { "checksum/config": "abc" } } };
    expect(withoutNoise({ spec: { selector: { matchLabels: labels }, template } }, "web-1.0.0")).toEqual({
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels: { app: "web" } } } },
    });
  });
});

describe("hiding", () => {
  const shown = (before: DataMap, after: DataMap, secrets: string[]) =>
    withoutSecrets(
      {
        releases: [],
        clusters: [{ cluster: "prod", objects: [{ id: "x", kind: "x", before, after }] }],
        skipped: [],
        failed: false,
      },
      secrets,
    ).clusters[0]!.objects[0]!;

  it("leaves a Secret's keys, and says which changed", () => {
    const secret = (b: string | number) => ({ items: [{ kind: "Secret", stringData: { a: "1", b } }] });
    expect(shown(secret("2"), secret(3), []).after).toEqual({
      items: [{ kind: "Secret", stringData: { a: "(hidden)", b: "(hidden, changed)" } }],
    });
  });

  it("takes out a URL's password or token", () => {
    const urls = (login: string) => ({
      a: `oci://me:${login}@host/x`,
      b: `https://${login}@host`,
      c: "ssh://git@host/x",
    });
    expect(shown(urls("old"), urls("new"), []).after).toEqual({ ...urls("(hidden, changed)"), c: "ssh://git@host/x" });
  });

  it("takes out all of a password that starts with another secret", () => {
    expect(shown({}, { file: "password: admin-Tr0ub\n" }, ["admin"]).after).toEqual({ file: "password: (hidden)\n" });
  });

  it("takes out ciphertext", () => {
    const sealed = (data: string) => ({ value: `ENC[AES256_GCM,data:${data},type:str]`, sops: { mac: data } });
    expect(shown(sealed("a"), sealed("b"), []).after).toEqual({
      value: "(hidden, changed)",
      sops: "(hidden, changed)",
    });
  });

  it("finds a secret in any text or key, as it is or in base64", () => {
    const secrets = fc.string({ unit: fc.constantFrom(..."XYZ019$&.*\\\"' \né"), minLength: 4 });
    const property = fc.property(secrets, (secret) => {
      const after = { [`k${secret}`]: [`a${secret}b`, Buffer.from(secret).toString("base64")] };
      expect(shown({}, after, [secret]).after).toEqual({ "k(hidden)": ["a(hidden)b", "(hidden)"] });
    });
    fc.assert(property);
  });
});
