// The step of a cluster's walk that stands in for kustomize.
import { dig, mergeMaps, type Data, type DataMap } from "../../../base/data";
import { InputError, located, startOf } from "../../../base/located";
import { commonMetadataOf } from "../../flux/applied";
import type { InputFault, Inputs } from "../../flux/inputs";
import type { FluxObject, Kustomization } from "../../flux/model";
import { isCiphertext, kubeObject } from "../../flux/object";
import { parseAsHelm } from "../../flux/parse";
import { substitute, type Variables } from "../../flux/substitute";
import type { BuildStep } from "../../flux/walk";
import type { ManifestFiles } from "./files";
import { findDoubt, withContent, type Doubt, type Manifest } from "./manifest";
import { buildOverlay, type OverlayBuild } from "./overlay";
import { PATCH_FIELDS } from "./patches";
import { findTyped, locateTyped, mapTexts } from "./typed";

/** A build step, with what it learns beyond the objects. */
export interface DeclaredStep {
  build: BuildStep;
  builds: Map<Kustomization, OverlayBuild>;
  /** Each object after substitution, with its history. */
  manifests: WeakMap<FluxObject, Manifest>;
}

/** The fields of a Flux Kustomization's `spec`, and the part of each of its objects that they decide. */
const DECIDES: [field: string, path: string[]][] = [
  ...["path", "sourceRef", "components", ...PATCH_FIELDS].map((field): [string, string[]] => [field, []]),
  ["targetNamespace", ["metadata", "namespace"]],
  ["namePrefix", ["metadata", "name"]],
  ["nameSuffix", ["metadata", "name"]],
];

function inheritDoubts(owner: Manifest | undefined): Doubt[] {
  return DECIDES.flatMap(([field, path]) => {
    const doubt = owner && findDoubt(owner, ["spec", field]);
    return doubt ? { ...doubt, path } : [];
  });
}

/** Flux substitutes in YAML text, so a variable that fills a whole value can make it a number or a boolean. */
function substituteText(text: string, variables: Variables): Data {
  const result = text.includes("$") ? substitute(text, variables).text : text;
  const typed = result !== text && /^(?:[a-z]{1,5}|0|[1-9]\d{0,14})$/i.test(result) ? parseAsHelm(result) : undefined;
  return typeof typed === "boolean" || typeof typed === "number" ? typed : result;
}

function substituteManifest(manifest: Manifest, variables: Variables | undefined): Manifest {
  const isDisabled = (field: string): boolean =>
    dig(manifest.typed.value, "metadata", field, "kustomize.toolkit.fluxcd.io/substitute") === "disabled";
  if (!variables || isDisabled("labels") || isDisabled("annotations")) return manifest;
  return withContent(
    manifest,
    mapTexts(manifest.typed, (text) => substituteText(text, variables)),
  );
}

function toObject(
  { typed, file }: Manifest,
  owner: Kustomization,
  common: DataMap | undefined,
): FluxObject | undefined {
  const object = kubeObject(typed.value);
  if (!object) return undefined;
  return {
    ...object,
    value: common ? mergeMaps(object.value, common) : object.value,
    file,
    owner,
    encrypted: isCiphertext(JSON.stringify(object.value.sops ?? "")),
    at: (path = []) => locateTyped(typed, path.length > 0 ? path : ["metadata", "name"]) ?? startOf(file),
  };
}

function listFaults({ artifact, faults, remotes }: Inputs, { failures, brokenFiles }: OverlayBuild): InputFault[] {
  const syntax = brokenFiles
    .map((path) => artifact.documents(path))
    .flatMap((read) => (read instanceof InputError ? read.errors : []));
  const remote = remotes.map(({ at }) =>
    located(at, "only kustomize reads this remote entry", "Run `gitops-init check`."),
  );
  // The failures repeat the missing paths, and a cluster lists the last of two equal problems.
  return [
    ...failures.map((fault): InputFault => ({ ...fault, kind: "build-failed", fatal: true })),
    ...faults,
    ...syntax.map((fault): InputFault => ({ ...fault, kind: "invalid-file", fatal: true })),
    ...remote.map((fault): InputFault => ({ ...fault, kind: "remote-base", fatal: false })),
  ];
}

export function createDeclaredStep(files: ManifestFiles): DeclaredStep {
  const builds: DeclaredStep["builds"] = new Map();
  const manifests: DeclaredStep["manifests"] = new WeakMap();
  const build: BuildStep = ({ kustomization, inputs, top }) => {
    const owner = kustomization.object && manifests.get(kustomization.object);
    const built = buildOverlay(files, inputs, {
      top,
      spec: findTyped(owner?.typed, "spec"),
      doubts: inheritDoubts(owner),
    });
    builds.set(kustomization, built);
    const common = commonMetadataOf(kustomization.object);
    const listObjects = (variables: Variables | undefined): FluxObject[] =>
      built.manifests.flatMap((typed) => {
        const manifest = substituteManifest(typed, variables);
        const object = toObject(manifest, kustomization, common);
        if (object) manifests.set(object, manifest);
        return object ?? [];
      });
    return {
      faults: listFaults(inputs, built),
      apply: (variables) => ({ objects: listObjects(variables), faults: [] }),
    };
  };
  return { build, builds, manifests };
}
