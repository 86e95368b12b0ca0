// Objects at a version that their CRD does not serve.
import { groupBy, unique } from "../../base/data";
import { startOf } from "../../base/located";
import type { Provider } from "../crd/providers";
import { brief } from "../placement/explain";
import type { Report } from "../subject/rule";
import { isRelease } from "../subject/waits";
import type { AppliedObject } from "./applied";

export interface Unserved {
  applied: AppliedObject;
  provider: Provider;
  /** The APIs that the CRD does serve. */
  served: string[];
}

/** Beyond this many, the CRDs are more likely the cause than each object is. */
const MOST_REPORTED_APART = 3;

function reportApart({ applied, provider, served }: Unserved, report: Report): void {
  const { id, apiVersion } = applied.object;
  const message = `${id} is ${apiVersion}, which the CRD from ${provider.origin} does not serve`;
  report.find("resource-invalid", applied.at(["apiVersion"]), message, `Convert it to ${served.join(" or ")}.`);
}

/** The message names no object, so that `diff` does not take the finding for new when one of them is mended. */
function reportTogether({ origin, unit }: Provider, unserved: Unserved[], report: Report): void {
  const apis = unique(unserved.map(({ applied }) => applied.object.apiVersion)).sort();
  const ids = unserved.map(({ applied }) => applied.object.id);
  const served = unique(unserved.flatMap((one) => one.served)).sort();
  report.find(
    "resource-invalid",
    isRelease(unit) ? unit.versionAt() : startOf(origin),
    `the CRDs from ${origin} do not serve what objects here use: ${apis.join(", ")}`,
    `Install CRDs that do, or convert ${brief(ids, "object")}. These serve ${served.join(", ")}.`,
  );
}

export function reportUnserved(unserved: Unserved[], report: Report): void {
  for (const same of groupBy(unserved, ({ provider }) => provider.origin).values()) {
    if (same.length > MOST_REPORTED_APART) reportTogether(same[0].provider, same, report);
    else for (const one of same) reportApart(one, report);
  }
}
