import type { Located, Position } from "../../base/located";
import type { DataMap, KeyPath } from "../../base/data";
import type { Artifact } from "./artifact";
import type { ProblemKind } from "./problem-kinds";

export type { ProblemKind };

export interface KubeObject {
  /** `Kind/namespace/name`, or `Kind/name` without a namespace. */
  id: string;
  apiVersion: string;
  kind: string;
  namespace: string | undefined;
  name: string;
  /** The whole object. It may be shared between clusters and trees, so never change it. */
  readonly value: DataMap;
  /** The same object made from stand-ins, when a secret went into it. Only what both have may be printed. */
  standIn?: DataMap;
}

/** An object as Flux would apply it: after kustomize, patches and substitution. */
export interface FluxObject extends KubeObject {
  /** The file that declares it. For a generated ConfigMap or Secret, its kustomization.yaml. */
  file: string;
  /** Where the value at `path` is typed, which may be in a patch; else the nearest place around it. */
  at(path?: KeyPath): Position;
  /** The Kustomization that applies it. */
  owner: Kustomization;
  /** SOPS ciphertext: its keys are real, its values are not. */
  encrypted: boolean;
}

export interface Reference {
  kind: string;
  namespace: string;
  name: string;
}

export type Lookup = (reference: Reference) => FluxObject | undefined;

/** A ResourceSet counts as one too, since it applies and prunes objects and waits for others in the same way. */
export interface Kustomization {
  namespace: string;
  name: string;
  /** Undefined for a cluster's root when no object declares it, as before `flux bootstrap`. */
  object: FluxObject | undefined;
  /** The Kustomization that applies this one; undefined for the root. */
  parent: Kustomization | undefined;
  /** `spec.path`, normalised; "." is the top of the source. */
  path: string;
  sourceRef: Reference;
  dependsOn: Reference[];
  /** `external`: its files were not read, and a problem says why. `unaffected`: a comparison had no need to build it. */
  state: "built" | "failed" | "external" | "unaffected";
  /** Its source is this repository at another ref. */
  readsOtherRef?: boolean;
  /** A `${…}` that is left in its objects may be a variable that only the cluster knows. */
  hasUnknownVariables: boolean;
  /** Every repository file that its build reads: manifests, patches, kustomization.yaml, generator inputs. */
  files: string[];
  objects: FluxObject[];
}

export type ChartSource =
  /** `version` is as written, and may be a range; `*` when absent. */
  | { type: "http"; url: string; name: string; version: string }
  /** `url` is `oci://host/path/name`. With `tag`, `version` is an exact tag. A `digest` overrides `version`. */
  | {
      type: "oci";
      url: string;
      name: string;
      version: string;
      tag: boolean;
      digest?: string;
      semverFilter?: string;
      insecure: boolean;
    }
  /** A chart folder or archive in git, here or in another repository. `version` is from its Chart.yaml. */
  | { type: "local"; path: string; name: string; version: string };

export interface Release {
  /** The cluster's name. */
  cluster: string;
  /** Of the HelmRelease object. */
  namespace: string;
  name: string;
  object: FluxObject;
  /** Helm's name for it, and where its objects go. */
  releaseName: string;
  targetNamespace: string;
  dependsOn: Reference[];
  /** Undefined when it could not be resolved; `unresolved` then says why. */
  chart: ChartSource | undefined;
  /** For a `local` chart, its source's files and its path among them. */
  chartFiles?: { artifact: Artifact; path: string };
  /** The chart's name as far as it is known, even without a source. */
  chartName: string;
  /** The HelmRepository, OCIRepository or GitRepository, when the repository declares it. */
  source: FluxObject | undefined;
  /** Where the chart's version is typed. */
  versionAt(): Position;
  /** The files that replace its default values: in the source beside a chart folder, and else in the chart. */
  valuesFiles: string[];
  ignoreMissingValuesFiles: boolean;
  /** Each `valuesFrom`, then inline `values`. May hold Secret data: never print it. */
  values: DataMap;
  /** Some `valuesFrom` is encrypted or not in the repository, so the cluster has values that we do not. */
  partialValues: boolean;
  /** Why it cannot be rendered. It is among the cluster's problems too. */
  unresolved: Problem | undefined;
}

/** Something that could not be read. Everything else was. */
export interface Problem extends Located {
  kind: ProblemKind;
  /** The id of the Kustomization or HelmRelease that it concerns. */
  name: string;
}

export interface FluxCluster {
  /** The config's key for a generated cluster; else the root's folder name. */
  name: string;
  /** The path given to `flux bootstrap`. */
  root: string;
  /** Such as "1.35", from the Terraform, the cluster ConfigMap or the config. */
  kubernetesVersion: string | undefined;
  /** Such as "2.9.1", or "2.9" where the Flux Operator follows a minor. Undefined when the repository does not tell. */
  fluxVersion: string | undefined;
  /** The feature gates that the repository sets on Flux's controllers. */
  featureGates: Record<string, boolean>;
  /** `group/version` and `group/version/Kind` of the custom resources that the repository defines or uses. */
  apiVersions: string[];
  /** The root comes first. */
  kustomizations: Kustomization[];
  /** An object that two Kustomizations apply is here twice. */
  objects: FluxObject[];
  releases: Release[];
  problems: Problem[];
  /** Text that came from a Secret through `valuesFrom` or `substituteFrom`. */
  secrets: string[];
}

/** What was left out of a report, and why. */
export interface Skipped {
  name: string;
  reason: string;
}
