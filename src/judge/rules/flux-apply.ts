// What Flux's controllers refuse before the API server has judged it.
import { dig, textAt } from "../../base/data";
import type { FluxCluster, FluxObject } from "../../repository/flux/model";
import { entriesOf, isCiphertext } from "../../repository/flux/object";
import { crdProviders, groupKind } from "../crd/providers";
import { isBuiltIn, isFluxKind } from "../objects/apis";
import { listApplied, listOfKind } from "../objects/applied";
import { loadBuiltInJudge, type BuiltInJudge } from "../objects/built-in";
import { findAll, isSet } from "../objects/checks";
import type { Report, Rules, Subject } from "../subject/rule";

function isNamespaced(subject: Subject, builtIn: BuiltInJudge, object: FluxObject): boolean {
  if (isBuiltIn(object)) return builtIn.isNamespaced(object) === true;
  const [provider] = crdProviders(subject).get(groupKind(object)) ?? [];
  return isFluxKind(object) || textAt(provider?.crd.value, "spec", "scope") === "Namespaced";
}

function judgeNamespace(subject: Subject, builtIn: BuiltInJudge, object: FluxObject, report: Report): void {
  if (!isNamespaced(subject, builtIn, object) || textAt(object.value, "metadata", "namespace")) return;
  // Whatever applies a root that no object declares may give it a target namespace.
  const isCertain = object.owner.object !== undefined || subject.declared.config !== undefined;
  report.find(
    "namespace-unset",
    object.at([]),
    `${object.id} has no namespace, and Flux does not fall back to "default"`,
    `Set metadata.namespace, \`namespace\` in its kustomization.yaml, or targetNamespace on Kustomization ${object.owner.name}.`,
    isCertain ? "error" : "warning",
  );
}

/** Looks at kustomize-controller's Deployment, and at the Flux Operator's settings for it. */
const hasControllerFlag = ({ objects }: FluxCluster, flag: RegExp): boolean =>
  objects.some(
    ({ name, value }) => /^(kustomize-controller|flux(-instance)?)$/.test(name) && flag.test(JSON.stringify(value)),
  );

/** A cloud's key service takes the controller's own identity, and an age or PGP key has to be handed over. */
function judgeKey({ cluster }: Subject, { id, value, owner }: FluxObject, report: Report): void {
  const uses = (...services: string[]): boolean => services.some((service) => isSet(value, "sops", service));
  if (!owner.object || !uses("age", "pgp") || uses("kms", "gcp_kms", "azure_kv", "hc_vault")) return;
  if (
    isSet(owner.object.value, "spec", "decryption", "secretRef") ||
    hasControllerFlag(cluster, /SOPS_AGE|sops-age-secret/)
  )
    return;
  report.find(
    "sops-undecrypted",
    owner.object.at(["spec", "decryption"]),
    `Kustomization ${owner.name} has no key with which to decrypt ${id}`,
    "Name the Secret that holds the age or PGP key in decryption.secretRef.",
    "warning",
  );
}

function judgeDecryption(subject: Subject, object: FluxObject, report: Report): void {
  const { id, kind, owner } = object;
  const isWhole = object.encrypted && dig(object.value, "sops") !== undefined;
  // A generator puts a whole encrypted file into a Secret, and Flux applies that as it is.
  if (!isWhole && (kind !== "Secret" || ![...entriesOf(object).values()].some(isCiphertext))) return;
  if (textAt(object.value, "metadata", "annotations", "kustomize.toolkit.fluxcd.io/decrypt") === "disabled") return;
  // These operators decrypt their own kinds.
  if (/sops/i.test(kind) && !isCiphertext(kind)) return;
  if (isCiphertext(kind) || isCiphertext(object.name)) {
    const fix = "Encrypt it again with `encrypted_regex: ^(data|stringData)$`.";
    return report.find(
      "sops-undecrypted",
      object.at([]),
      "SOPS has encrypted the kind or the name of an object, which Flux must read first",
      fix,
    );
  }
  if (!owner.object) return report.skip(id, "no Kustomization here tells whether Flux decrypts it");
  if (dig(owner.object.value, "spec", "decryption") !== undefined) return judgeKey(subject, object, report);
  report.find(
    "sops-undecrypted",
    object.at([]),
    `${id} is encrypted with SOPS, and Kustomization ${owner.name} has no decryption, so Flux ${isWhole ? "refuses it" : "applies the ciphertext"}`,
    `Add \`decryption: { provider: sops }\` to that Kustomization in ${owner.object.file}, with a secretRef unless the key is in KMS.`,
    isWhole ? "error" : "warning",
  );
}

const CONTROLLERS = new Map([
  ["Kustomization", "kustomize-controller"],
  ["HelmRelease", "helm-controller"],
]);

/** Whether the controller runs with `--no-cross-namespace-refs`, by its own arguments or by the Flux Operator's doing. */
function isLockedDown({ objects }: FluxCluster, controller: string): boolean {
  return objects.some((object) => {
    if (object.kind !== "Deployment" || object.name !== controller) {
      const spec =
        object.kind === "FluxInstance"
          ? object.value.spec
          : object.kind === "HelmRelease" && dig(object.value, "spec", "values", "instance");
      return dig(spec, "cluster", "multitenant") === true;
    }
    const flags = findAll(object.value, "spec.template.spec.containers.*.args.*");
    return flags.some(([, flag]) => /^--no-cross-namespace-refs(=true)?$/.test(String(flag)));
  });
}

function judgeLockdown(subject: Subject, report: Report): void {
  for (const [kind, controller] of [...CONTROLLERS].filter(([, one]) => isLockedDown(subject.cluster, one))) {
    for (const applied of listOfKind(subject, kind).filter(({ object }) => isFluxKind(object))) {
      const { id, namespace, value } = applied.object;
      const named = [
        ...findAll(value, "spec.sourceRef|chartRef.namespace"),
        ...findAll(value, "spec.chart.spec.sourceRef.namespace"),
      ];
      for (const [path, other] of named.filter(([, one]) => one && namespace && one !== namespace)) {
        const message = `${id} takes its source from the namespace "${String(other)}", and ${controller} allows no reference across namespaces`;
        report.find("resource-invalid", applied.at(path), message, `Define the source in "${namespace}".`);
      }
    }
  }
}

export const fluxApplyRules: Rules = async (subject, report) => {
  const builtIn = await loadBuiltInJudge();
  judgeLockdown(subject, report);
  for (const { declaration, rendering } of listApplied(subject)) {
    if (rendering || declaration.kind === "CustomResourceDefinition") continue;
    if (!declaration.namespace) judgeNamespace(subject, builtIn, declaration, report);
    judgeDecryption(subject, declaration, report);
  }
};
