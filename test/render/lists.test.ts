import { expect, test } from "vitest";
import { parseRendered } from "../../src/repository/render/objects";

test.each(["", "metadata: { name: classes }\n"])("a chart's List stands for its items: %j", (metadata) => {
  const item = "{ apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: { name: alb } }";
  const objects = parseRendered(`apiVersion: v1\nkind: List\n${metadata}items: [${item}]\n`);
  expect(objects.map(({ id }) => id)).toEqual(["IngressClass/alb"]);
});
