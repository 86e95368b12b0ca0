// Manifests that kustomize-controller refuses before the API server has judged them.
import { dig, textAt } from "../../base/data";
import type { FluxObject } from "../../repository/flux/model";
import { entriesOf, isCiphertext } from "../../repository/flux/object";
import { crdProviders, groupKind } from "../crd/providers";
import { isBuiltIn, isFluxKind } from "../objects/apis";
import { listApplied } from "../objects/applied";
import { loadBuiltInJudge, type BuiltInJudge } from "../objects/built-in";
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

function judgeDecryption(object: FluxObject, report: Report): void {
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
  if (dig(owner.object.value, "spec", "decryption") !== undefined) return;
  report.find(
    "sops-undecrypted",
    object.at([]),
    `${id} is encrypted with SOPS, and Kustomization ${owner.name} has no decryption, so Flux ${isWhole ? "refuses it" : "applies the ciphertext"}`,
    `Add \`decryption: { provider: sops }\` to that Kustomization in ${owner.object.file}, with a secretRef unless the key is in KMS.`,
    isWhole ? "error" : "warning",
  );
}

export const fluxApplyRules: Rules = async (subject, report) => {
  const builtIn = await loadBuiltInJudge();
  for (const { declaration, rendering } of listApplied(subject)) {
    if (rendering || declaration.kind === "CustomResourceDefinition") continue;
    if (!declaration.namespace) judgeNamespace(subject, builtIn, declaration, report);
    judgeDecryption(declaration, report);
  }
};
