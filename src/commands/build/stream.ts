import { writeYamlData } from "../../base/yaml-data";
import type { BuiltObject } from "./model";

function describeOrigin({ cluster, kustomization, release }: BuiltObject): string {
  const origin = `cluster ${cluster}, Kustomization ${kustomization}${release === null ? "" : `, HelmRelease ${release}`}`;
  // A line break in a name would end the comment.
  return origin.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, " ");
}

export function writeStream(objects: BuiltObject[]): string {
  return objects.map((one) => `---\n# Source: ${describeOrigin(one)}\n${writeYamlData(one.object)}`).join("");
}
