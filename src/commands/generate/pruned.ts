// What Flux would prune beside releases and pools: things that hold other things, and things that we cannot look into.
import { posix } from "node:path";
import { dig, groupBy, textAt, textsAt } from "../../base/data";
import { readText, type Tree } from "../../base/tree";
import { readYamlData } from "../../base/yaml-data";
import type { Loss } from "../../judge/effects/losses";
import { isIndex } from "../../judge/subject/files";
import { canBePruned } from "../../judge/subject/pruning";
import { isRemote } from "../../repository/flux/inputs";
import { splitDocuments } from "../../repository/flux/kustomize";
import type { FluxCluster, KubeObject } from "../../repository/flux/model";
import { parseObject } from "../../repository/flux/parse";
import { kustomizationId } from "../../repository/flux/walk";
import type { ClusterStep } from "./step";
import { hiderOf } from "../../repository/flux/secrets";

const TAKES_WITH_IT: Record<string, string> = {
  Namespace: "everything in it",
  PersistentVolumeClaim: "its volume's data",
  PersistentVolume: "its data",
  CustomResourceDefinition: "every object of its kind",
};

const HOLDER = new RegExp(`^kind: *["']?(${Object.keys(TAKES_WITH_IT).join("|")})\\b`, "m");
const NEVER_PRUNED = /kustomize\.toolkit\.fluxcd\.io\/prune["']?: *["']?disabled/;

/** Kubernetes leaves the storage behind such a volume as it is. */
const isRetained = ({ value }: KubeObject): boolean => dig(value, "spec", "persistentVolumeReclaimPolicy") === "Retain";

const pruning = (name: string, what: string): Loss => ({ section: "resources", name, fact: "removed", what });

function listFiles(cluster: FluxCluster | undefined, onlyPruning: boolean): string[] {
  return (cluster?.kustomizations ?? []).flatMap(({ object, files }) =>
    onlyPruning && dig(object?.value, "spec", "prune") === false ? [] : files,
  );
}

/** The declared depth keeps none of these kinds, so they are read from the files that come, go or change. */
function judgeHolders({ flux: [before, after], trees, writes }: ClusterStep): Loss[] {
  const written = new Set(writes.map(({ path }) => path));
  const [old, now] = [new Set(listFiles(before, true)), new Set(listFiles(after, false))];
  const read = (tree: Tree, files: Set<string>, others: Set<string>): { object: KubeObject; text: string }[] =>
    [...files]
      .filter((file) => written.has(file) || !others.has(file))
      .flatMap((file) => splitDocuments(readText(tree, file) ?? ""))
      .flatMap((text) => {
        const object = HOLDER.test(text) ? parseObject(text, readYamlData) : undefined;
        return object ? { object, text } : [];
      });
  const kept = new Set(read(trees[1], now, old).map(({ object }) => object.id));
  const gone = read(trees[0], old, now).flatMap(({ object, text }) =>
    kept.has(object.id) || NEVER_PRUNED.test(text) ? [] : object,
  );
  const retained = gone.filter(isRetained).map(({ name }) => name);
  const describeLoss = (object: KubeObject): string =>
    isRetained(object) || retained.includes(textAt(object.value, "spec", "volumeName") ?? "")
      ? "and new pods can no longer mount it"
      : `with ${TAKES_WITH_IT[object.kind]}`;
  return [...groupBy(gone, (object) => `${object.kind} ${describeLoss(object)}`).values()].map(([first, ...rest]) => {
    const more = rest.length > 0 ? `, and so are ${rest.length} more of its kind` : "";
    return pruning(first.id, `${first.id} is removed${more}: Flux prunes it, ${describeLoss(first)}`);
  });
}

function judgeKustomizations({ flux: [before, after] }: ClusterStep): Loss[] {
  const kept = new Set(after?.kustomizations.filter(({ object }) => object).map(kustomizationId));
  return (before?.kustomizations ?? []).flatMap((kustomization) => {
    const [id, { object, parent, state }] = [kustomizationId(kustomization), kustomization];
    // What a Kustomization of this repository applies is judged by itself.
    if (!object || kept.has(id) || (parent && (state !== "external" || !canBePruned(object)))) return [];
    return pruning(id, `${id} is removed: Flux prunes all that it applied${parent ? ", which we cannot read" : ""}`);
  });
}

/** Entries of a kustomization.yaml that lead to another repository, or out of the generated folder. */
function judgeOutsideEntries({ trees, writes }: ClusterStep): Loss[] {
  return writes.flatMap(({ path }) => {
    if (!isIndex(path)) return [];
    const [old = [], now = []] = trees.map((tree) => {
      const value = readYamlData(readText(tree, path) ?? "");
      return ["resources", "bases", "components"].flatMap((key) => textsAt(value, key));
    });
    return old
      .filter(
        (entry) =>
          !now.includes(entry) && (isRemote(entry) || posix.join(posix.dirname(path), entry).startsWith("../")),
      )
      .map((entry) =>
        pruning(
          entry,
          `${path} no longer lists ${hiderOf([])(entry)}: Flux prunes what that holds, which we cannot read`,
        ),
      );
  });
}

export function findPrunedLosses(step: ClusterStep): Loss[] {
  return [...judgeKustomizations(step), ...judgeHolders(step), ...judgeOutsideEntries(step)];
}
