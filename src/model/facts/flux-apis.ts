// The versions of Flux's own APIs that its releases have stopped serving, from their CRDs.
import { isBefore } from "../../base/versions";

/** By the first minor that lacks them. Each is a group's first word and a version. */
const REMOVED: Record<string, string[]> = {
  "2.7": ["helm/v2beta1", "image/v1beta1", "kustomize/v1beta1", "notification/v1beta1", "source/v1beta1"],
  "2.8": ["helm/v2beta2", "kustomize/v1beta2", "source/v1beta2"],
  "2.9": ["image/v1beta2", "notification/v1beta2"],
};

/** The Flux minors after `from` and up to `to` that remove APIs; or those that remove this one. */
export function listRemovingMinors(from: string, to: string, apiVersion?: string): string[] {
  const short = apiVersion?.replace(".toolkit.fluxcd.io", "");
  return Object.entries(REMOVED).flatMap(([minor, apis]) =>
    isBefore(from, minor) && !isBefore(to, minor) && (!short || apis.includes(short)) ? minor : [],
  );
}
