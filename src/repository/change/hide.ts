import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "../flux/model";
import { entriesOf, isCiphertext } from "../flux/object";
import { HIDDEN, hiderOf } from "../flux/secrets";
import { dig, isDataMap, type Data, type DataMap } from "../../base/data";
import type { ObjectChange, ReleaseDiff, RepositoryDiff } from "./model";

const CHANGED = "(hidden, changed)";
const SHORTEST_DATA = 8;

/**
 * The data of the Secrets among some objects, to hide wherever else it appears, such as in the values that it came
 * from. Short words and the names of objects are left, or a Secret that holds "admin" would blank half the report.
 */
export function secretDataIn(objects: KubeObject[]): string[] {
  const names = objects.map(({ id }) => id).join(" ");
  return objects
    .filter(({ kind }) => kind === "Secret")
    .flatMap((secret) => [...entriesOf(secret).values()])
    .filter((text) => text.length >= SHORTEST_DATA && !isCiphertext(text) && !names.includes(text));
}

type Hide = (text: string) => string;
const hideAll: Hide = () => HIDDEN;

function hiddenScalar(value: Data, hide: Hide): Data {
  if (typeof value === "string") return hide(value.replace(/ENC\[AES256_GCM,[^\]]*\]/g, HIDDEN));
  // Every replica count would go with a secret number of one digit.
  const mayBeSecret = hide === hideAll || (typeof value === "number" && Math.abs(value) > 999);
  return mayBeSecret && hide(JSON.stringify(value)) === HIDDEN ? HIDDEN : value;
}

/** `earlier` is the same place before the change, so that a change in hidden text still shows. */
function hidden(value: Data, earlier: unknown, hide: Hide, hideKey: Hide): Data {
  if (Array.isArray(value)) return value.map((item, index) => hidden(item, dig(earlier, index), hide, hideKey));
  if (!isDataMap(value)) {
    const shown = hiddenScalar(value, hide);
    const looksSame = earlier !== undefined && earlier !== value && shown === hiddenScalar(earlier as Data, hide);
    return looksSame && typeof shown === "string" ? shown.replace(HIDDEN, CHANGED) : shown;
  }
  const isSecret = value.kind === "Secret";
  const entries = Object.entries(value).map(([key, item]): [string, Data] => {
    const old = dig(earlier, key);
    if (key === "sops" || key.endsWith("/last-applied-configuration")) {
      return [key, old === undefined || isDeepStrictEqual(old, item) ? HIDDEN : CHANGED];
    }
    return [hideKey(key), hidden(item, old, isSecret && /^(?:data|stringData)$/.test(key) ? hideAll : hide, hideKey)];
  });
  return Object.fromEntries(entries);
}

/** The last step of every comparison: nothing after it sees Secret data. */
export function withoutSecrets(diff: RepositoryDiff, secrets: string[]): RepositoryDiff {
  const hide = hiderOf(secrets);
  const sides = <T extends Data>({
    before,
    after,
  }: {
    before?: T;
    after?: T;
  }): Record<"before" | "after", T | undefined> => ({
    before: before === undefined ? undefined : (hidden(before, undefined, hide, hide) as T),
    after: after === undefined ? undefined : (hidden(after, before, hide, hide) as T),
  });
  const object = <T extends ObjectChange>(change: T): T => ({
    ...change,
    ...sides<DataMap>(change),
    id: hide(change.id),
  });
  const release = (one: ReleaseDiff): ReleaseDiff => ({
    ...one,
    ...{ namespace: hide(one.namespace), name: hide(one.name), chart: hide(one.chart) },
    objects: one.objects.map(object),
    crds: one.crds.map(object),
    defaults: one.defaults.map((change) => ({ ...change, ...sides(change) })),
  });
  return {
    ...diff,
    releases: diff.releases.map(release),
    clusters: diff.clusters.map((cluster) => ({ ...cluster, objects: cluster.objects.map(object) })),
    skipped: diff.skipped.map(({ name, reason }) => ({ name: hide(name), reason: hide(reason) })),
  };
}
