import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { overlay } from "../../src/model/config/layers";
import { parseConfig } from "../../src/model/config/load";
import { isDataMap } from "../../src/base/data";

const settingsOf = (defaults: string, own: string) =>
  parseConfig("gitops.yaml", `apiVersion: gitops-init/v1\ndefaults: { ${defaults} }\nclusters: { c: { ${own} } }`)
    .clusters[0].settings;

describe("layers", () => {
  test("maps merge and lists replace", () => {
    const { tags, nodeGroups } = settingsOf(
      "tags: { a: 1, b: 1 }",
      "tags: { b: 2 }, nodeGroups: { system: { taints: [x:NoExecute] } }",
    );
    expect(tags).toEqual({ a: "1", b: "2" });
    expect(nodeGroups.system).toMatchObject({ minSize: 2, taints: [{ key: "x", effect: "NoExecute" }] });
  });

  test("null removes an inherited key, and false an entry", () => {
    const settings = settingsOf(
      "tags: { a: 1, b: 1 }",
      "tags: { a: null }, nodeGroups: { system: { taints: null } }, nodePools: { general: false }",
    );
    expect(settings.tags).toEqual({ b: "1" });
    expect(settings.nodeGroups.system.taints).toBeUndefined();
    expect(settings.nodePools.general).toBe(false);
  });

  test("a null in values that removes nothing of ours reaches Helm", () => {
    expect(settingsOf("", "apps: { karpenter: { values: { affinity: null } } }").apps.karpenter.values).toEqual({
      affinity: null,
    });
  });

  const key = fc.constantFrom("a", "b", "constructor", "__proto__");
  const { map } = fc.letrec((tie) => ({
    map: fc.dictionary(key, fc.oneof({ maxDepth: 3 }, fc.nat(3), fc.array(fc.nat(3), { maxLength: 2 }), tie("map")), {
      noNullPrototype: true,
    }),
  }));

  function expectMerged(under, over, merged) {
    expect(Object.keys(merged).sort()).toEqual([...new Set([...Object.keys(under), ...Object.keys(over)])].sort());
    for (const name of Object.keys(merged)) {
      const [old, own] = [under, over].map((layer) => (Object.hasOwn(layer, name) ? layer[name] : undefined));
      if (isDataMap(old) && isDataMap(own)) expectMerged(old, own, merged[name]);
      else expect(merged[name]).toBe(own ?? old);
    }
  }

  test("every key comes from the upper layer that has it, and neither layer is changed", () => {
    fc.assert(
      fc.property(map, map, (under, over) => {
        const before = JSON.stringify([under, over]);
        expectMerged(under, over, overlay(under, over));
        expect(JSON.stringify([under, over])).toBe(before);
      }),
    );
  });
});
