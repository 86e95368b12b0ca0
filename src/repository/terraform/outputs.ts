// What is known of a registry module's outputs without reading the module.
import { eksModuleOf, isVpcModule } from "./calls";
import type { Block, Expression } from "./syntax";
import { textOf, UNKNOWN, unknownAs, valueAt, type Value } from "./value";

export function knownOutputs(call: Block | undefined, valueOf: (expression: Expression | undefined) => Value): Value {
  if (!call) return UNKNOWN;
  const address = `module.${call.labels[0]}`;
  const source = call.attributes.get("source")?.quoted?.value;
  const input = (...names: string[]): Value =>
    valueOf(names.map((name) => call.attributes.get(name)?.value).find(Boolean));
  if (eksModuleOf(source) === "eks") {
    return unknownAs(address, {
      cluster_name: input("name", "cluster_name"),
      cluster_version: input("kubernetes_version", "cluster_version"),
    });
  }
  if (!isVpcModule(source)) return UNKNOWN;
  const zones = input("azs");
  // The module makes one subnet for each range, in the zone of the same index. Only the apply gives its id.
  const subnets = (output: string): Value => {
    const ranges = input(output);
    if (!Array.isArray(ranges)) return unknownAs(`${address}.${output}`);
    return ranges.map((_, index) => {
      const zone = textOf(valueAt(zones, index));
      return unknownAs(`${address}.${output}[${index}]${zone ? ` in ${zone}` : ""}`);
    });
  };
  const outputs = ["private_subnets", "public_subnets", "intra_subnets"].map((name) => [name, subnets(name)] as const);
  return unknownAs(address, { azs: zones, ...Object.fromEntries(outputs) });
}
