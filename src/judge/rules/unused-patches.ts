import { posix } from "node:path";
import type { FluxCluster, KubeObject } from "../../repository/flux/model";
import { PatchEntry } from "../../repository/flux/schema";
import { compileBuiltTarget } from "../../repository/flux/target";
import { readText, type Tree } from "../../base/tree";
import type { Position } from "../../base/located";
import { dig, listAt, textAt, unique, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import { documentsOf, isIndex, resolved } from "../subject/files";
import type { Report, Rules } from "../subject/rule";

interface RuleContext {
  tree: Tree;
  report: Report;
  /** What a chart renders, and its post-renderers never see. */
  exempt?: KubeObject[];
}

function reportUnused(
  { tree, report, exempt = [] }: RuleContext,
  patches: unknown[],
  objects: KubeObject[],
  folder: string,
  at: (path: KeyPath) => Position,
): void {
  for (const [index, patch] of patches.entries()) {
    const { target: { kind, name } = {}, path = "" } = PatchEntry.parse(patch);
    // Without a name, a patch is a policy for whatever may come. Before bootstrap, Flux's own objects are absent.
    if (name === undefined || name.includes("${") || posix.basename(folder) === "flux-system") continue;
    if (objects.some(compileBuiltTarget({ kind, name }))) continue;
    if (exempt.some(compileBuiltTarget({ kind, name }))) {
      const message = `"${name}" is a hook or in the chart's crds folder, so this patch does not reach it`;
      const fix = "Use the chart's values. From Flux 2.9, `postRenderStrategy: combined` lets a patch reach a hook.";
      report.find("patch-unused", at([index, "target", "name"]), message, fix);
      continue;
    }
    const body = textAt(patch, "patch") ?? readText(tree, resolved(folder, path)) ?? "";
    if (/\$patch"?: *"?delete|\/metadata\/name\b/.test(body) || dig(patch, "options")) continue;
    const near = nearest(
      name,
      objects.filter(compileBuiltTarget({ kind })).map((object) => object.name),
    );
    const message = `no ${kind ?? "object"} is named "${name}", so this patch changes nothing`;
    const fix = near ? `Did you mean "${near}"?` : "Correct the target, or remove the patch.";
    report.find("patch-unused", at([index, "target", "name"]), message, fix);
  }
}

export const postRendererRules: Rules = ({ repository, rendered }, report) => {
  const { tree } = repository.run;
  for (const { release, objects, crds, patchesHooks } of rendered.filter((one) => !one.release.partialValues)) {
    const { object } = release;
    const patchable = [
      ...objects.filter(({ hook }) => !hook || patchesHooks !== false),
      ...crds.filter(({ fromCrdsFolder }) => !fromCrdsFolder),
    ];
    const exempt = [...objects, ...crds].filter((one) => !patchable.includes(one));
    for (const [index, renderer] of listAt(object.value, "spec", "postRenderers").entries()) {
      const at = (path: KeyPath): Position =>
        object.at(["spec", "postRenderers", index, "kustomize", "patches", ...path]);
      // A patch that a Kustomization hands to every release is not meant to match in each.
      if (at([]).file !== object.file) continue;
      reportUnused({ tree, report, exempt }, listAt(renderer, "kustomize", "patches"), patchable, ".", at);
    }
  }
};

/** kustomize says nothing about a `target` that selects no object. */
export function unusedPatches(tree: Tree, clusters: FluxCluster[], report: Report): void {
  const builds = clusters.flatMap(({ kustomizations }) => kustomizations).filter(({ state }) => state === "built");

  for (const index of unique(builds.flatMap(({ files }) => files.filter(isIndex)))) {
    if (!readText(tree, index)?.includes("target")) continue;
    const [document] = documentsOf(tree, index);
    if (!document || textAt(document.value, "kind") === "Component") continue;
    const objects = builds.flatMap((build) => (build.files.includes(index) ? build.objects : []));
    reportUnused({ tree, report }, listAt(document.value, "patches"), objects, posix.dirname(index), (path) =>
      document.at(["patches", ...path]),
    );
  }
  for (const { object, objects, path } of builds) {
    const patches = listAt(object?.value, "spec", "patches");
    // A patch that a parent hands to every child is not meant to match in each.
    if (!object || patches.length === 0 || object.at(["spec", "patches"]).file !== object.file) continue;
    reportUnused({ tree, report }, patches, objects, path, (inner) => object.at(["spec", "patches", ...inner]));
  }
}
