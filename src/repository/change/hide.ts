import { isDeepStrictEqual } from "node:util";
import { extendPath, findCredentials, hideCredentials, isCredential } from "../flux/credentials";
import type { KubeObject } from "../flux/model";
import { entriesOf, isCiphertext } from "../flux/object";
import { HIDDEN, hideQuotedInput, hiderOf } from "../flux/secrets";
import { dig, isDataMap, type Data, type DataMap } from "../../base/data";
import { CHANGED, markText } from "./conceal";
import type { DefaultChange, ObjectChange, ReleaseDiff, RepositoryDiff } from "./model";

const SHORTEST_DATA = 8;

/**
 * The data of the Secrets among some objects, and the credentials typed into HelmReleases, to hide wherever else they
 * appear. Short words and the names of objects are left, or a Secret that holds "admin" would blank half the report.
 */
export function secretDataIn(objects: KubeObject[]): string[] {
  const names = objects.map(({ id }) => id).join(" ");
  const data = objects.filter(({ kind }) => kind === "Secret").flatMap((secret) => [...entriesOf(secret).values()]);
  const typed = objects.filter(({ kind }) => kind === "HelmRelease").flatMap(({ value }) => findCredentials(value));
  // To hide a password such as "postgres" in every image's name would give it away.
  return [...data, ...typed.filter((text) => !/^[a-z-]+$/.test(text))].filter(
    (text) => text.length >= SHORTEST_DATA && !isCiphertext(text) && !names.includes(text),
  );
}

type Hide = (text: string) => string;
const hideAll: Hide = () => HIDDEN;

function hiddenScalar(value: Data, keys: string[], hide: Hide): Data {
  if ((typeof value === "string" || typeof value === "number") && isCredential(value, keys)) return HIDDEN;
  if (typeof value === "string") {
    const text = value.replace(/ENC\[AES256_GCM,[^\]]*\]/g, HIDDEN);
    const shown = hide(text);
    // Credentials go first, or one that starts with another secret would pass as hidden already.
    return shown === HIDDEN || keys.includes("openAPIV3Schema") ? shown : hide(hideCredentials(text));
  }
  // Every replica count would go with a secret number of one digit.
  const mayBeSecret = hide === hideAll || (typeof value === "number" && Math.abs(value) > 999);
  return mayBeSecret && hide(JSON.stringify(value)) === HIDDEN ? HIDDEN : value;
}

/** `earlier` is the same place before the change, so that a change in hidden text still shows. */
function hidden(value: Data, earlier: unknown, keys: string[], hide: Hide, hideKey: Hide): Data {
  if (Array.isArray(value)) return value.map((item, index) => hidden(item, dig(earlier, index), keys, hide, hideKey));
  if (!isDataMap(value)) {
    const shown = hiddenScalar(value, keys, hide);
    if (earlier === undefined || earlier === value || typeof shown !== "string") return shown;
    return markText(shown, hiddenScalar(earlier as Data, keys, hide), value, earlier);
  }
  const isSecret = value.kind === "Secret";
  const entries = Object.entries(value).map(([key, item]): [string, Data] => {
    const old = dig(earlier, key);
    if (key === "sops" || key.endsWith("/last-applied-configuration")) {
      return [key, old === undefined || isDeepStrictEqual(old, item) ? HIDDEN : CHANGED];
    }
    const path = extendPath(keys, key, (name) => value[name]);
    return [
      hideKey(key),
      hidden(item, old, path, isSecret && /^(?:data|stringData)$/.test(key) ? hideAll : hide, hideKey),
    ];
  });
  return Object.fromEntries(entries);
}

/** The last step of every comparison: nothing after it sees Secret data. */
export function withoutSecrets(diff: RepositoryDiff, secrets: string[]): RepositoryDiff {
  const hide = hiderOf(secrets);
  const sides = <T extends Data>(
    { before, after }: { before?: T; after?: T },
    keys: string[] = [],
  ): Record<"before" | "after", T | undefined> => ({
    before: before === undefined ? undefined : (hidden(before, undefined, keys, hide, hide) as T),
    after: after === undefined ? undefined : (hidden(after, before, keys, hide, hide) as T),
  });
  const object = <T extends ObjectChange>(change: T): T => ({
    ...change,
    ...sides<DataMap>(change),
    id: hide(change.id),
  });
  const defaultValue = (change: DefaultChange): DefaultChange => ({
    ...change,
    ...sides(change, change.key.split(".")),
  });
  const release = (one: ReleaseDiff): ReleaseDiff => ({
    ...one,
    namespace: hide(one.namespace),
    name: hide(one.name),
    chart: hide(one.chart),
    objects: one.objects.map(object),
    crds: one.crds.map((crd) => ({ ...object(crd), summary: crd.summary.map(hide) })),
    defaults: one.defaults.map(defaultValue),
  });
  return {
    ...diff,
    releases: diff.releases.map(release),
    clusters: diff.clusters.map((cluster) => ({ ...cluster, objects: cluster.objects.map(object) })),
    skipped: diff.skipped.map(({ name, reason, code }) => ({
      name: hide(name),
      reason: hide(hideQuotedInput(reason)),
      code,
    })),
  };
}
