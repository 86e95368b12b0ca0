// Takes the secrets out of the output, by the same steps as `diff`.
import { textAt, type DataMap } from "../../base/data";
import { withoutSecrets } from "../../repository/change/hide";
import type { KubeObject } from "../../repository/flux/model";
import { HIDDEN, hideQuotedInput, hiderOf } from "../../repository/flux/secrets";
import { findDerived, maskData } from "../../repository/flux/stand-ins";

const maskObject = ({ value, standIn }: KubeObject): DataMap =>
  standIn ? (maskData(value, standIn) as DataMap) : value;

export const maskName = (object: KubeObject): string => textAt(maskObject(object), "metadata", "name") ?? HIDDEN;

export function hideObjects(objects: KubeObject[], secrets: string[]): DataMap[] {
  const added = objects.map((one) => ({ id: one.id, kind: one.kind, before: undefined, after: maskObject(one) }));
  const diff = { releases: [], clusters: [{ cluster: "", objects: added }], skipped: [], failed: false };
  return withoutSecrets(diff, secrets).clusters.flatMap((one) => one.objects.map(({ after }) => after ?? {}));
}

/** A message may also quote what `objects` have made of a secret variable. */
export function createTextHider(secrets: string[], objects: KubeObject[]): (text: string) => string {
  const derived = objects.flatMap(({ value, standIn }) => (standIn ? findDerived(value, standIn) : []));
  const hide = hiderOf([...secrets, ...derived]);
  return (text) => hide(hideQuotedInput(text));
}
