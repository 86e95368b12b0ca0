// The source that a cluster's root comes from, which must be known before the root is applied.
import { dig, isDataMap, listAt, mapAt, mergeMaps, textAt, type Data, type DataMap } from "../../base/data";
import { InputError } from "../../base/located";
import { readYamlData } from "../../base/yaml-data";
import { isYaml, type Artifact } from "./artifact";
import type { Inputs } from "./inputs";
import { listInstances, readInstance, syncsFolder, type Instance } from "./installation";
import type { KubeObject } from "./model";
import { isFlux, kubeObject } from "./object";
import { compileBuiltTarget } from "./target";

/** A root may build only with what its own GitRepository adds, so that is read from the files when it does not. */
export function readTypedSources({ artifact, files }: Inputs): KubeObject[] {
  return [...files]
    .filter((path) => isYaml(path) && /^kind: *["']?GitRepository/m.test(artifact.text(path)))
    .map((path) => artifact.documents(path))
    .flatMap((documents) => (documents instanceof InputError ? [] : documents))
    .flatMap(({ value }) => kubeObject(value) ?? [])
    .filter((object) => isFlux(object, "GitRepository"));
}

/** The fields of `spec` that a merge patch sets, or that a JSON patch sets whole. */
function readPatchedFields(patch: Data | undefined): DataMap {
  if (isDataMap(patch)) return mapAt(patch, "spec") as DataMap;
  const entries = listAt(patch).flatMap((operation) => {
    const field = /^\/spec\/(\w+)$/.exec(textAt(operation, "path") ?? "")?.[1];
    return field ? [[field, dig(operation, "value") ?? null]] : [];
  });
  return Object.fromEntries(entries) as DataMap;
}

function describeSyncSource({ namespace, spec: { sync, kustomize } }: Instance): KubeObject | undefined {
  const { kind = "GitRepository", name = namespace, url = "", ref = "" } = sync;
  let spec: DataMap = { url, ref: { name: ref } };
  for (const { patch = "", target } of kustomize.patches) {
    const value = readYamlData(patch);
    const aimed = target ?? { kind: textAt(value, "kind") };
    if (aimed.kind === kind && compileBuiltTarget(aimed)({ kind, name }))
      spec = mergeMaps(spec, readPatchedFields(value));
  }
  return kubeObject({ apiVersion: "source.toolkit.fluxcd.io/v1", kind, metadata: { name, namespace }, spec });
}

/** The source that the Flux Operator makes for a root. Its Kustomization has the same name. */
export function findSyncSource(inRoot: KubeObject[], repository: Artifact, root: string): KubeObject | undefined {
  const isSyncing = (instance: Instance): boolean => syncsFolder(instance, root);
  const instance =
    inRoot.flatMap((object) => readInstance(object) ?? []).find(isSyncing) ?? listInstances(repository).find(isSyncing);
  return instance && describeSyncSource(instance);
}
