// Sets a release's rendering beside its rendering with stand-ins.
import { isDeepStrictEqual } from "node:util";
import { dig, unique, type DataMap } from "../../base/data";
import type { Release } from "../flux/model";
import { HIDDEN } from "../flux/secrets";
import { findDerived, maskText } from "../flux/stand-ins";
import type { Chart, RenderedObject, RenderedRelease } from "./model";
import { isChartText } from "./vocabulary";

type Installed = Pick<RenderedRelease, "objects" | "crds">;

/** Gives each object that depends on a secret its `standIn`. `standIns` is undefined when the chart refused them. */
export function attachStandIns(real: RenderedRelease, standIns: Installed | undefined): RenderedRelease {
  const { chart, release } = real;
  const isPublic = (text: string): boolean =>
    isChartText(chart, text, `${release.releaseName} ${release.targetNamespace}`);
  const derived: string[] = [];

  function outline({ apiVersion, kind, name, namespace }: RenderedObject): DataMap {
    const metadata: DataMap = { name: isPublic(name) ? name : HIDDEN };
    if (namespace) metadata.namespace = isPublic(namespace) ? namespace : HIDDEN;
    return { apiVersion, kind, metadata };
  }

  function attach<T extends RenderedObject>(objects: T[], others: T[] = []): T[] {
    const ids = new Set(objects.map(({ id }) => id));
    const byId = new Map(others.map((other) => [`${other.id} ${other.apiVersion}`, other]));
    const renamed = others.filter(({ id }) => !ids.has(id));
    return objects.map((object) => {
      if (dig(object, "fromCrdsFolder")) return object;
      const other =
        byId.get(`${object.id} ${object.apiVersion}`) ??
        renamed.find(({ kind, template }) => kind === object.kind && template === object.template);
      if (other?.text !== undefined && other.text === object.text) return object;
      const standIn = other?.value ?? outline(object);
      if (isDeepStrictEqual(standIn, object.value)) return object;
      derived.push(...findDerived(object.value, standIn));
      return { ...object, standIn };
    });
  }

  const [objects, crds] = [attach(real.objects, standIns?.objects), attach(real.crds, standIns?.crds)];
  const secrets = unique(derived).filter((text) => !isPublic(text));
  const refusal = "its chart refuses stand-ins for its secret values, so what its objects hold is not shown";
  return { ...real, objects, crds, secrets, withheld: standIns ? undefined : refusal };
}

/** The files of the chart and the keys of the values that a message names. */
function findPlaces(message: string, { files }: Chart, { values }: Release): string[] {
  const templates = [...files.keys()].filter((path) => path.startsWith("templates/") && message.includes(`/${path}`));
  const keys = [...message.matchAll(/- (?:at '\/([^']+)'|([\w.-]+)):/g)]
    .map(([, pointer, dotted = ""]) => pointer?.split("/") ?? dotted.split("."))
    .filter((path) => dig(values, ...path) !== undefined);
  return unique([...templates, ...keys.map((path) => path.join("."))]);
}

/** What can be told of a failure. `standInMessage` is undefined when the release renders with stand-ins. */
export function maskFailure(
  message: string,
  standInMessage: string | undefined,
  chart: Chart,
  standIn: Release,
): string {
  const shared = standInMessage === undefined ? "" : maskText(message, standInMessage);
  // Two unrelated failures share only scraps, which would mislead.
  const lead = (text = ""): string => text.replace(/^helm cannot render [^:]*: /, "").slice(0, 24);
  if (lead(message) === lead(standInMessage)) return shared;
  const places = findPlaces(message, chart, standIn);
  const where = places.length > 0 ? ` (see ${places.join(", ")})` : "";
  return `${chart.name} ${chart.version} does not render${where}; the message may quote a secret value, so it is not shown`;
}
