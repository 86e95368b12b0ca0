import fc from "fast-check";
import { expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { editSetting } from "../../src/commands/upgrade/config-edit";
import { parseConfig } from "../../src/model/config/load";

function edited(text: string, cluster: string, path = ["kubernetesVersion"]) {
  const edit = editSetting(parseConfig("gitops.yaml", text), text, cluster, path, "1.35");
  return edit && text.slice(0, edit.offset) + edit.to + text.slice(edit.offset + edit.from.length);
}

it("moves one cluster's version however the config is laid out, and changes one line", () => {
  const own = fc.constantFrom({}, { name: "x" }, { nodeGroups: { g: { maxSize: 2 } } }, { kubernetesVersion: "1.34" });
  const style = fc.record({ collectionStyle: fc.constantFrom("block", "flow"), indent: fc.constantFrom(2, 4) });
  const paths = fc.constantFrom(["kubernetesVersion"], ["nodeGroups", "g", "kubernetesVersion"]);
  const property = fc.property(
    own,
    own,
    style,
    fc.constantFrom("\n", "\r\n", "\r"),
    paths,
    (dev, prod, options, end, path) => {
      const defaults = {
        region: "us-west-2",
        kubernetesVersion: "1.34",
        nodeGroups: { g: { kubernetesVersion: "1.34" } },
      };
      const data = { apiVersion: "gitops-init/v1", defaults, clusters: { dev, prod } };
      const text = stringify(data, { ...options, aliasDuplicateObjects: false }).replaceAll("\n", ` # note${end}`);
      const result = edited(text, "dev", path)!;
      const read = (value) => path.reduce((here, key) => here?.[key], value);
      const after = parse(result.replaceAll(end, "\n"));
      const versions = ["dev", "prod"].map((key) => read(after.clusters[key]) ?? read(after.defaults));
      expect(versions).toEqual(["1.35", "1.34"]);
      expect(result.split(end).filter((line) => !text.split(end).includes(line))).toHaveLength(1);
    },
  );
  fc.assert(property, { numRuns: 60 });
});

it("edits nothing that an alias shares with another cluster", () => {
  const text =
    'apiVersion: gitops-init/v1\nclusters:\n  dev: &all\n    region: us-west-2\n    kubernetesVersion: "1.34"\n  prod: *all\n';
  expect([edited(text, "dev"), edited(text, "prod")]).toEqual([undefined, undefined]);
});
