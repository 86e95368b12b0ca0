// What an app of plain manifests has in place of a chart's values.
import { mergeMaps, sortedEntries, type DataMap } from "../../base/data";
import type { ManifestsApp } from "../cluster/app";
import type { Infrastructure } from "../cluster/model";
import type { WantedApp } from "./wanted";

export function resolveManifestSettings(
  { settings: { namespace, substitute }, catalog }: WantedApp,
  { name, region }: Infrastructure,
  fill: (declared: DataMap) => DataMap,
): Pick<ManifestsApp, "targetNamespace" | "substitute" | "patches"> {
  const variables = { AWS_REGION: region, CLUSTER_NAME: name, ...(typeof substitute === "object" && substitute) };
  return {
    targetNamespace: catalog ? undefined : namespace,
    substitute: substitute ? Object.fromEntries(sortedEntries(variables)) : undefined,
    patches: (catalog?.patches ?? []).flatMap(({ apiVersion, kind, note, merge }) => {
      const filled = fill(merge);
      if (Object.keys(filled).length === 0) return [];
      // kustomize needs a name in the patch, though its target decides which objects it changes.
      return { kind, note, patch: mergeMaps({ apiVersion, kind, metadata: { name: "all" } }, filled) };
    }),
  };
}
