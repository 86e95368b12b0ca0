import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import type { FluxObject } from "../../src/repository/flux/model";
import { kubeObject } from "../../src/repository/flux/object";
import { parseValues } from "../../src/repository/flux/parse";
import { valuesOf, withTargetPath } from "../../src/repository/flux/values";
import { startOf } from "../../src/base/located";
import { tempRepo } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { configMap, helmRelease, secret } from "./manifests";

const applied = (value: object) =>
  ({ ...kubeObject(JSON.parse(JSON.stringify(value))), owner: {}, at: () => startOf("all.yaml") }) as FluxObject;

function merged(spec: object, ...sources: object[]) {
  const objects = sources.map(applied);
  return valuesOf(applied(helmRelease("app", spec)), ({ kind, name }) =>
    objects.find((one) => one.kind === kind && one.name === name),
  );
}

const from = (name: string, rest: object = {}) => ({ kind: "ConfigMap", name, ...rest });

describe("a release's values", () => {
  it("merge each valuesFrom in order, then the inline ones", () => {
    const { values } = merged(
      { valuesFrom: [from("a"), from("b", { valuesKey: "other" })], values: { map: { z: 3 }, list: [3] } },
      configMap("a", { "values.yaml": "map: {x: 1, y: 1, z: 1}\nlist: [1, 2]" }),
      configMap("b", { other: "map: {y: 2}" }),
    );
    expect(values).toEqual({ map: { x: 1, y: 2, z: 3 }, list: [3] });
  });

  it("note what came from a Secret", () => {
    const result = merged(
      { valuesFrom: [{ kind: "Secret", name: "s", valuesKey: "k", targetPath: "auth.token" }] },
      secret("s", { k: "t0ken" }),
    );
    expect(result).toMatchObject({ values: { auth: { token: "t0ken" } }, secrets: expect.arrayContaining(["t0ken"]) });
  });

  // The winners are those of ChartValuesFromReferences in github.com/fluxcd/pkg/chartutil 1.17.0. "" is a whole file.
  it.each([
    [["a.x"], ["a.x"]],
    [["a.list[0]"], ["a.list.0"]],
    [["a.list[3]"], ["a.list.3"]],
    [["list[0]"], ["list.0"]],
    [["a.x", ""], ["a.x"]],
    [["", "a.b.y"], ["a.b.y"]],
    [["", "a.list[0]"], ["a.list.0"]],
    [["a.x", "a.b.y"], ["a.x"]],
    [["top"], []],
    [["list[2]"], []],
    [["", "a.x"], []],
    [["", "a.list[3]"], []],
  ])("let the target paths %j win over inline values at %j", (paths, winners) => {
    const inline = { top: "I", list: ["I"], a: { x: "I", list: ["I", "I"], b: { y: "I" } } };
    const valuesFrom = paths.map((targetPath) => from("a", targetPath ? { targetPath, valuesKey: "one" } : {}));
    const release = applied(helmRelease("app", { valuesFrom, values: inline }));
    const { values } = valuesOf(release, () => applied(configMap("a", { one: "T", "values.yaml": "a: {x: F}" })));
    const findWinners = (value: unknown, path: string[]): string[] =>
      value === "T"
        ? [path.join(".")]
        : Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(([key, item]) =>
            findWinners(item, [...path, key]),
          );
    expect(findWinners(values, [])).toEqual(winners);
    expect(release.value.spec).toMatchObject({ values: inline });
  });

  it.each([
    ["absent", from("absent"), ["missing-values"]],
    ["optional", from("absent", { optional: true }), []],
    ["without the key", from("a", { valuesKey: "absent" }), ["invalid-object"]],
    ["encrypted", from("a", { valuesKey: "sealed" }), ["encrypted-values"]],
    ["no map", from("a", { valuesKey: "list" }), ["invalid-object"]],
  ])("are partial when a source is %s", (_name, entry, kinds) => {
    const { partial, problems } = merged(
      { valuesFrom: [entry] },
      configMap("a", { sealed: "ENC[AES256_GCM,data:x]", list: "[1]" }),
    );
    expect([partial, problems.map(({ kind }) => kind)]).toEqual([true, kinds]);
  });

  it.skipIf(lacks("helm"))("are read as helm reads them", async () => {
    const file = "a: yes\nb: Off\nc: 0644\nd: 'yes'\ne: 1\ne: 2\nf: &f {g: 1}\nh: {<<: *f, i: ~}\n";
    const assignments = [
      ["s1.b", "text"],
      ["s2.a\\.b/c", "true"],
      ["s3[1].name", "12"],
      ["s4", "{a,2}"],
      ["s5", "a\\,b"],
      ["s6", "007"],
      ["s7", "1.5"],
      ["s8", "a,s9=b"],
      ["s10", "a=b"],
    ] as const;
    const chart = tempRepo({
      "Chart.yaml": "apiVersion: v2\nname: echo\nversion: 1.0.0\n",
      "templates/all.yaml": "values: {{ toJson .Values }}",
      "given.yaml": file,
    });
    const flags = assignments.flatMap(([path, text]) => ["--set", `${path}=${text}`]);
    const printed = parse(
      await must("helm", ["template", ".", "-f", "given.yaml", ...flags], { cwd: chart.dir }),
    ).values;
    const ours = assignments.reduce((values, [path, text]) => withTargetPath(values, path, text)!, parseValues(file)!);
    // Helm drops a null when it merges in the chart's defaults.
    expect(ours).toEqual({ ...printed, h: { ...printed.h, i: null } });
  });

  it("survive any target path, text and shape", () => {
    const text = fc.string({
      unit: fc.constantFrom(
        "a",
        ".",
        "\\",
        "[",
        "]",
        "0",
        "99999999",
        ",",
        "=",
        "{",
        "}",
        "'",
        "__proto__",
        ": ",
        "\n",
        "&a ",
        "*a",
        "- ",
      ),
    });
    const property = fc.property(text, text, fc.jsonValue({ maxDepth: 2 }), (targetPath, value, anything) => {
      const valuesFrom = [from("a"), from("a", { targetPath }), anything];
      const { values } = merged({ valuesFrom, values: anything }, configMap("a", { "values.yaml": value }));
      expect([Object.getPrototypeOf(values), Object.keys(Object.prototype)]).toEqual([Object.prototype, []]);
    });
    fc.assert(property, { numRuns: 1000 * Number(process.env.GITOPS_TEST_FUZZ ?? 1) });
  });

  it("refuse an alias bomb", () => {
    const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]\n`).join("");
    expect(parseValues(`a0: &a0 x\n${bomb}`)).toBeUndefined();
  });
});
