// What differs between two states of some Terraform, argument by argument, with no credentials and no plan.
import { unique } from "../../base/data";
import type { Position } from "../../base/located";
import { formulaOf, isMap, isUnknown, knownEntries, type Instance, type RootModule, type Value } from "../terraform";
import { pairsOf, type Pair } from "./pairs";

export interface ArgumentChange {
  /** The block before and after. One is undefined when the whole block comes or goes, and `path` is then empty. */
  blocks: Pair<Instance>;
  /** The argument's name, and the keys inside its value. */
  path: string[];
  /** Undefined where it is not set. */
  from: Value | undefined;
  to: Value | undefined;
  at: Position;
}

type Difference = Pick<ArgumentChange, "path" | "from" | "to">;

/** AWS takes these lists as sets. */
const UNORDERED = /(^|_)(subnet_ids|security_group_ids|cidrs)$/;

function comparable(value: Value | undefined, path: string[]): string {
  const isSet = Array.isArray(value) && UNORDERED.test(path.at(-1) ?? "");
  return isSet ? value.map(formulaOf).sort().join() : formulaOf(value ?? null);
}

/** A nested block that stands once is a list of one map, and is compared as that map. */
const unwrap = (value: Value | undefined): Value | undefined =>
  Array.isArray(value) && value.length === 1 && isMap(value[0]) ? value[0] : value;

function findDifferences(from: Value | undefined, to: Value | undefined, path: string[]): Difference[] {
  if (comparable(from, path) === comparable(to, path)) return [];
  const sides = [unwrap(from), unwrap(to)];
  // An argument that is not set is an empty map, so that each entry of one that comes or goes is a change.
  const hasEntries = (value: Value | undefined): boolean => isMap(value) || (value === undefined && path.length === 1);
  const entries = sides.map((side) => new Map(knownEntries(side)));
  const inside = (): Difference[] =>
    unique(entries.flatMap((map) => [...map.keys()])).flatMap((key) =>
      findDifferences(entries[0]?.get(key) ?? undefined, entries[1]?.get(key) ?? undefined, [...path, key]),
    );
  if (sides.every(hasEntries)) return inside();
  // The known entries of a partly unknown map may be all that differs, but that cannot be told.
  return [...(sides.some(isUnknown) && entries.every((map) => map.size > 0) ? inside() : []), { path, from, to }];
}

function compareBlocks(blocks: Pair<Instance>): ArgumentChange[] {
  const [old, now] = blocks;
  if (!old || !now) return [{ blocks, path: [], from: undefined, to: undefined, at: ((now ?? old) as Instance).at() }];
  return unique([...old.argumentNames, ...now.argumentNames])
    .flatMap((name) => findDifferences(old.get(name), now.get(name), [name]))
    .map((difference) => ({ ...difference, blocks, at: now.at(...difference.path) }));
}

/** Gives each block's address after the `moved` blocks of the later state. */
function followMoves(root: RootModule | undefined): (address: string) => string {
  const moves = (root?.others ?? [])
    .filter(({ type }) => type === "moved")
    .map((block) => ["from", "to"].map((name) => formulaOf(block.get(name) ?? null)));
  return (address) =>
    moves.reduce((here, [from = "", to = ""]) => {
      const isMoved = here.startsWith(from) && /^$|^[.[]/.test(here.slice(from.length));
      return isMoved ? to + here.slice(from.length) : here;
    }, address);
}

/** Blocks that share an address, such as two providers of one name, pair up in their order. */
function keyBlocks(root: RootModule | undefined, rename: (address: string) => string): [string, Instance][] {
  const seen = new Map<string, number>();
  return [...(root?.instances ?? []), ...(root?.others ?? [])].map((block) => {
    const address = rename(block.address);
    seen.set(address, (seen.get(address) ?? 0) + 1);
    return [`${address} ${seen.get(address)}`, block];
  });
}

/** Either root may be absent. */
export function compareRoots([old, now]: Pair<RootModule>): ArgumentChange[] {
  const [before, after] = [keyBlocks(old, followMoves(now)), keyBlocks(now, followMoves(now))];
  return pairsOf(before, after, ([key]) => key).flatMap(([one, other]) => compareBlocks([one?.[1], other?.[1]]));
}
