// From an unknown value, such as `aws_iam_role.cni.arn`, to the block that it is an attribute of.
import { groupBy } from "../../base/data";
import { memoizeWeakly } from "../../base/once";
import type { Instance, RootModule } from "./roots";
import { isUnknown, type Value } from "./value";

export interface Referent {
  instance: Instance;
  /** What is read of it, such as `arn` or `private_subnets[0]`. */
  attribute: string;
}

/** Its address as a formula in its own module spells it. */
const spellReference = ({ address, caller }: Instance): string =>
  address.slice(caller ? caller.length + 1 : 0).replace(/\["(.*)"\]$/, ".$1");

const indexBlocks = memoizeWeakly((root: RootModule) => groupBy([...root.instances, ...root.others], spellReference));

/** A value may have come from a caller's module, so the nearest module around `from` that has the block counts. */
export function findReferent(root: RootModule, value: Value | undefined, from: Instance): Referent | undefined {
  const reference = isUnknown(value) ? /^[\w.[\]-]+(?= in [\w-]+$|$)/.exec(value.formula)?.[0] : undefined;
  if (reference === undefined) return undefined;
  const index = indexBlocks(root);
  for (let end = reference.lastIndexOf("."); end > 0; end = reference.lastIndexOf(".", end - 1)) {
    const [instance] = (index.get(reference.slice(0, end)) ?? [])
      .filter(({ caller }) => !caller || from.address.startsWith(`${caller}.`))
      .sort((a, b) => b.caller.length - a.caller.length);
    if (instance) return { instance, attribute: reference.slice(end + 1) };
  }
  return undefined;
}
