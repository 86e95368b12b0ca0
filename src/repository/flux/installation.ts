// Which Flux a cluster runs, as `flux bootstrap` or a FluxInstance records it in the repository.
import { dig, textAt } from "../../base/data";
import { InputError } from "../../base/located";
import { isBefore } from "../../base/versions";
import { cleanPath, isYaml, type Artifact } from "./artifact";
import type { FluxCluster, KubeObject } from "./model";
import { isOperatorKind, kubeObject } from "./object";
import { InstanceSpec } from "./schema";

/** The Flux Operator's settings, from a FluxInstance or from the release of the chart that makes one. */
export interface Instance {
  namespace: string;
  spec: ReturnType<typeof InstanceSpec.parse>;
}

export const MENTIONS_INSTANCE = /FluxInstance|flux-instance/;

export function readInstance(object: KubeObject): Instance | undefined {
  if (isOperatorKind(object, "FluxInstance"))
    return { namespace: object.namespace ?? "flux-system", spec: InstanceSpec.parse(object.value.spec) };
  const values = object.kind === "HelmRelease" ? dig(object.value, "spec", "values", "instance") : undefined;
  if (!dig(values, "sync") && !dig(values, "distribution")) return undefined;
  // A release in a file often gets its namespace from kustomize.
  const namespace = textAt(object.value, "spec", "targetNamespace") ?? object.namespace ?? "flux-system";
  return { namespace, spec: InstanceSpec.parse(values) };
}

const instances = new WeakMap<Artifact, Instance[]>();

/** The instances in a repository's files, whether Flux, Terraform or a person applies them. */
export function listInstances(repository: Artifact): Instance[] {
  const found =
    instances.get(repository) ??
    repository.paths
      .filter((path) => isYaml(path) && MENTIONS_INSTANCE.test(repository.text(path)))
      .map((path) => repository.documents(path))
      .flatMap((documents) => (documents instanceof InputError ? [] : documents))
      .flatMap(({ value }) => kubeObject(value) ?? [])
      .flatMap((object) => readInstance(object) ?? []);
  instances.set(repository, found);
  return found;
}

export const syncsFolder = ({ spec: { sync } }: Instance, folder: string): boolean =>
  sync.path !== undefined && cleanPath(sync.path) === folder;

const COMPONENTS_VERSION = /^# Flux Version: v(\d+\.\d+\.\d+)|^ {4}app\.kubernetes\.io\/version: v(2\.\d+\.\d+)/m;

/** A range such as `2.x` follows every new minor, and so tells none. */
const ONE_MINOR = /^[~=v ]*(\d+\.\d+(?:\.\d+)?)(?:\.[x*])?$/;

/** `texts` are the files of the cluster's root, by path. */
export function readInstallation(
  texts: Map<string, string>,
  instance: Instance | undefined,
): Pick<FluxCluster, "fluxVersion" | "featureGates"> {
  const components = [...texts].find(([path]) => /(?:^|\/)gotk-components\.ya?ml$/.test(path))?.[1] ?? "";
  const [, inHeader, inLabel] = COMPONENTS_VERSION.exec(components) ?? [];
  const featureGates: Record<string, boolean> = {};
  const patches = instance?.spec.kustomize.patches.map(({ patch = "" }) => patch) ?? [];
  for (const text of [...texts.values(), ...patches].filter((one) => one.includes("--feature-gates"))) {
    for (const [, gates = ""] of text.matchAll(/^[^#\n]*--feature-gates=([\w=,]+)/gm)) {
      for (const [, name = "", value] of gates.matchAll(/(\w+)=(true|false)/g)) featureGates[name] = value === "true";
    }
  }
  const fluxVersion = ONE_MINOR.exec(instance?.spec.distribution.version ?? "")?.[1] ?? inHeader ?? inLabel;
  return { fluxVersion, featureGates };
}

/** Whether a variable without a value or default fails its Kustomization. Undefined when the repository does not tell. */
export function refusesUnsetVariables({
  fluxVersion,
  featureGates,
}: Pick<FluxCluster, "fluxVersion" | "featureGates">): boolean | undefined {
  return featureGates.StrictPostBuildSubstitutions ?? (fluxVersion ? !isBefore(fluxVersion, "2.9") : undefined);
}
