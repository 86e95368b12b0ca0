// The objects that a cluster gets, from manifests and from charts, with how each is applied.
import { dig, groupBy, textAt, type KeyPath } from "../../base/data";
import type { Position } from "../../base/located";
import { memoizeWeakly } from "../../base/once";
import type { FluxObject, KubeObject, Release } from "../../repository/flux/model";
import { readOperatorAnnotation, readSwitch } from "../../repository/flux/object";
import type { RenderedObject, RenderedRelease } from "../../repository/render/model";
import { listPodTemplates, type PodTemplate } from "../placement/pod-templates";
import { staysHere } from "../subject/layout";
import type { Subject } from "../subject/rule";

export interface AppliedObject {
  object: KubeObject;
  /** For a chart's object, this is the release's value that the field seems to come from. */
  at(path: KeyPath): Position;
  /** The manifest itself, or the HelmRelease whose chart gives the object. */
  declaration: FluxObject;
  /** Undefined for a manifest. */
  rendering: RenderedRelease | undefined;
  /** False when `kubeConfig` sends it to another cluster. */
  isLocal: boolean;
}

/** The paths of the entries in a release's values for which `matches` holds. */
export function findInValues(values: unknown, matches: (value: unknown, key: string) => boolean): KeyPath[] {
  if (typeof values !== "object" || values === null) return [];
  return Object.entries(values).flatMap(([name, value]: [string, unknown]) => {
    const key = Array.isArray(values) ? Number(name) : name;
    return matches(value, name) ? [[key]] : findInValues(value, matches).map((path) => [key, ...path]);
  });
}

function locateInRelease({ object: release }: Release, object: KubeObject, path: KeyPath): Position {
  const wanted = dig(object.value, ...path);
  const values = dig(release.value, "spec", "values");
  const equal = typeof wanted === "object" ? [] : findInValues(values, (value) => value === wanted);
  const named = findInValues(values, (_, key) => key === path.at(-1));
  const both = equal.filter((one) => one.at(-1) === path.at(-1));
  const [only] = [both, typeof wanted === "string" ? equal : named].find((paths) => paths.length === 1) ?? [];
  return release.at(["spec", "values", ...(only ?? [])]);
}

/** A hook for a deletion or a rollback has no part in an install or an upgrade, and Flux runs tests only if asked. */
function isInstalled({ hook, value }: RenderedObject, { object: release }: Release): boolean {
  const events = dig(release.value, "spec", "test", "enable") === true ? /install|upgrade|test/ : /install|upgrade/;
  return !hook || events.test(textAt(value, "metadata", "annotations", "helm.sh/hook") ?? "");
}

/** Flux leaves out kustomize's own files, and what is marked to be ignored. A CRD is too large to parse for that. */
const isApplied = (object: FluxObject): boolean =>
  object.kind === "CustomResourceDefinition" ||
  (!object.apiVersion.startsWith("kustomize.config.k8s.io/") && readSwitch(object, "ssa") !== "ignore");

function findApplied({ cluster, rendered }: Subject): AppliedObject[] {
  const manifests = cluster.objects.filter(isApplied).map((object): AppliedObject => ({
    object,
    at: (path) => object.at(path),
    declaration: object,
    rendering: undefined,
    isLocal: staysHere(object.owner.object),
  }));
  const fromCharts = rendered.flatMap((rendering) => {
    const { release, objects, crds } = rendering;
    const isLocal = staysHere(release.object, release.object.owner.object);
    return [
      ...objects.filter((object) => isInstalled(object, release)),
      ...crds.filter(({ fromCrdsFolder }) => !fromCrdsFolder),
    ].map((object): AppliedObject => ({
      object,
      at: (path) => locateInRelease(release, object, path),
      declaration: release.object,
      rendering,
      isLocal,
    }));
  });
  return [...manifests, ...fromCharts];
}

export const listApplied = memoizeWeakly(findApplied);

const groupLocal = memoizeWeakly((subject: Subject) =>
  groupBy(
    listApplied(subject).filter(({ isLocal }) => isLocal),
    ({ object }) => object.kind,
  ),
);

/** The objects of these kinds that stay in the cluster. */
export const listOfKind = (subject: Subject, ...kinds: string[]): AppliedObject[] =>
  kinds.flatMap((kind) => groupLocal(subject).get(kind) ?? []);

export interface AppliedPod {
  applied: AppliedObject;
  template: PodTemplate;
  /** Where the pod's spec is in the object. */
  path: KeyPath;
  spec: unknown;
}

/** The pod templates of which the cluster is to run at least one pod. */
export const listPods = memoizeWeakly((subject: Subject): AppliedPod[] =>
  listApplied(subject)
    .filter((applied) => applied.isLocal && applied.object.kind !== "CustomResourceDefinition" && isFullyKnown(applied))
    .flatMap((applied) =>
      listPodTemplates(applied.object)
        .filter(({ isKnownKind, replicas }) => isKnownKind && replicas !== 0)
        .map((template) => ({
          applied,
          template,
          path: [...template.path, "spec"],
          spec: dig(template.template, "spec"),
        })),
    ),
);

/** False for ciphertext, and for what a chart made without all of the cluster's values. */
export const isFullyKnown = ({ declaration, rendering }: AppliedObject): boolean =>
  rendering ? !rendering.release.partialValues && !rendering.guessed : !declaration.encrypted;

/** EKS makes these, and a manifest of the same name may hold only the fields that it changes. */
const MADE_BY_EKS =
  /^(StorageClass\/gp2|\w+\/kube-system\/(aws-node|coredns|kube-dns|kube-proxy)|Service\/default\/kubernetes)$/;

/** Whether it is merged into an object that the cluster may have already, or filled from one. */
export const mayBePartial = ({ object, declaration, rendering }: AppliedObject): boolean =>
  !rendering &&
  (readSwitch(declaration, "ssa") === "merge" ||
    MADE_BY_EKS.test(object.id) ||
    readOperatorAnnotation(object, "copyFrom") !== undefined);

/** Without `postBuild`, Flux applies `${name}` as it is written. */
export function keepsVariables({ declaration: { owner } }: AppliedObject): boolean {
  const isPlain = owner.object?.kind === "Kustomization" && !owner.hasUnknownVariables;
  return isPlain && dig(owner.object?.value, "spec", "postBuild") === undefined;
}
