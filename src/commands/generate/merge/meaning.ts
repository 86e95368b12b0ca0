// Lines can merge cleanly into the wrong thing: a duplicate key, or a setting that lands under another parent.
// So the same merge is judged again on the parsed data.
import { isDeepStrictEqual as equal } from "node:util";
import { dig, isRecord, textAt, unique } from "../../../base/data";

/** What names an item of a list, so that it can be followed while its content changes. */
function identityOf(item: unknown): string {
  const name = textAt(item, "metadata", "name") ?? textAt(item, "name") ?? textAt(item, "key");
  return JSON.stringify(name === undefined ? item : [textAt(item, "kind"), name]);
}

function byIdentity(items: unknown[]): Record<string, unknown> {
  const map: Record<string, unknown> = {};
  for (const item of items) {
    let identity = identityOf(item);
    while (Object.hasOwn(map, identity)) identity += "+";
    map[identity] = item;
  }
  return map;
}

function listsAgree(base: unknown[], yours: unknown[], generated: unknown[], merged: unknown[]): boolean {
  const editedInPlace =
    [yours, generated, merged].every((list) => list.length === base.length) &&
    base.every((item, at) => carriesBoth(item, yours[at], generated[at], merged[at]));
  return editedInPlace || carriesBoth(byIdentity(base), byIdentity(yours), byIdentity(generated), byIdentity(merged));
}

/** Whether `merged` is `base` with exactly the changes of both sides. `undefined` stands for an absent key. */
export function carriesBoth(base: unknown, yours: unknown, generated: unknown, merged: unknown): boolean {
  if (equal(base, yours)) return equal(merged, generated);
  if (equal(base, generated) || equal(yours, generated)) return equal(merged, yours);
  if (isRecord(yours) && isRecord(generated) && isRecord(merged)) {
    const keys = unique([yours, generated, merged].flatMap((map) => Object.keys(map)));
    return keys.every((key) => carriesBoth(dig(base, key), dig(yours, key), dig(generated, key), dig(merged, key)));
  }
  if (Array.isArray(yours) && Array.isArray(generated) && Array.isArray(merged)) {
    return listsAgree(Array.isArray(base) ? base : [], yours, generated, merged);
  }
  return false;
}
