import { isDeepStrictEqual } from "node:util";
import { dig, isDataMap, mergeMaps, type Data, type DataMap } from "../../base/data";
import { isCredential, mapScalars, replaceCredentials, type Scalar } from "../flux/credentials";
import type { FluxCluster, FluxObject, Reference, Release } from "../flux/model";
import { objectId, referenceTo } from "../flux/object";
import { replaceLogins } from "../flux/secrets";
import { createStandIns } from "../flux/stand-ins";
import { valuesOf } from "../flux/values";
import type { Chart } from "./model";
import { isChartChoice } from "./vocabulary";

/** Shorter text that equals a secret from elsewhere does so by chance. */
const SHORTEST_KNOWN = 8;

/** The entries of `changed` that `original` lacks. */
function pickChanges(changed: DataMap, original: DataMap): DataMap {
  const entries = Object.entries(changed).flatMap(([key, value]): [string, Data][] => {
    const old = dig(original, key) as Data | undefined;
    if (isDeepStrictEqual(value, old)) return [];
    return [[key, isDataMap(value) && isDataMap(old) ? pickChanges(value, old) : value]];
  });
  return Object.fromEntries(entries);
}

/** Puts back the real value wherever a secret variable only picks one of the chart's own choices. */
function restoreChoices(
  standIn: Data,
  real: unknown,
  isChoice: (real: Scalar, keys: string[]) => boolean,
  keys: string[] = [],
): Data {
  if (Array.isArray(standIn)) return standIn.map((item, at) => restoreChoices(item, dig(real, at), isChoice, keys));
  if (!isDataMap(standIn)) {
    return typeof real === "boolean" || (typeof real === "string" && real !== standIn && isChoice(real, keys))
      ? real
      : standIn;
  }
  return Object.fromEntries(
    Object.entries(standIn).map(([key, item]) => [key, restoreChoices(item, dig(real, key), isChoice, [...keys, key])]),
  );
}

function withStandInVariables(object: FluxObject): FluxObject {
  return object.standIn ? { ...object, value: object.standIn } : object;
}

/** The release with a stand-in for each of its secrets. Undefined when it has none. */
export function replaceSecrets(
  release: Release,
  chart: Chart,
  cluster: Pick<FluxCluster, "secrets" | "objects">,
): Release | undefined {
  const standInFor = createStandIns();
  const known = cluster.secrets.filter(({ length }) => length >= SHORTEST_KNOWN);
  const isChoice = (real: Scalar, keys: string[]): boolean =>
    typeof real === "string" && !isCredential(real, keys) && isChartChoice(chart, real);

  function replaceInline(scalar: Scalar, keys: string[]): Scalar {
    if (isCredential(scalar, keys)) return standInFor(scalar);
    if (typeof scalar === "number") return scalar;
    const present = known.filter((secret) => scalar.includes(secret) && !isChoice(secret, keys));
    const text = present.reduce((rest, secret) => rest.replaceAll(secret, standInFor(secret)), scalar);
    return replaceCredentials(replaceLogins(text, standInFor), (written) => {
      const quote = /^["']/.exec(written)?.[0] ?? "";
      return quote + standInFor(written) + quote;
    });
  }

  function find(reference: Reference): FluxObject | undefined {
    const id = objectId(reference);
    const found = cluster.objects.findLast((one) => one.name === reference.name && objectId(referenceTo(one)) === id);
    return found && withStandInVariables(found);
  }

  const object = withStandInVariables(release.object);
  const read = valuesOf(object, find, (real, keys) => (isChoice(real, keys) ? real : standInFor(real))).values;
  const given = mapScalars(restoreChoices(read, release.values, isChoice), replaceInline) as DataMap;
  // A published chart's defaults are no secret, but the user writes those of a chart in the repository.
  const defaults = release.chart?.type === "local" ? chart.defaults : {};
  const values = mergeMaps(pickChanges(mapScalars(defaults, replaceInline) as DataMap, defaults), given);
  const [renderers, realRenderers] = [object, release.object].map(({ value }) => [
    dig(value, "spec", "postRenderers"),
    dig(value, "spec", "commonMetadata"),
  ]);
  const isSame = isDeepStrictEqual(values, release.values) && isDeepStrictEqual(renderers, realRenderers);
  return isSame ? undefined : { ...release, object, values };
}
