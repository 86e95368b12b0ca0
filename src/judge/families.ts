import type { Rules } from "./subject/rule";
import { admissionRules } from "./rules/admission";
import { clusterRules } from "./rules/cluster";
import { crdRules } from "./rules/crds";
import { dependencyRules } from "./rules/dependencies";
import { duplicateRules } from "./rules/duplicates";
import { karpenterClassRules } from "./rules/karpenter-classes";
import { karpenterCrdRules } from "./rules/karpenter-crds";
import { karpenterTerraformRules } from "./rules/karpenter-terraform";
import { fluxApplyRules } from "./rules/flux-apply";
import { missingCrdRules } from "./rules/missing-crds";
import { namespaceRules } from "./rules/namespaces";
import { placementRules } from "./rules/placement";
import { pluginConfigRules } from "./rules/plugin-config";
import { readingRules } from "./rules/reading";
import { referenceRules } from "./rules/references";
import { resourceRules } from "./rules/resources";
import { serviceRules } from "./rules/services";
import { storageRules } from "./rules/storage";
import { postRendererRules } from "./rules/unused-patches";
import { valueRules } from "./rules/values";
import { terraformSyntaxRules } from "./rules/terraform-syntax";

/** The rules that look at one cluster at a time. */
export const FAMILIES: Rules[] = [
  readingRules,
  terraformSyntaxRules,
  dependencyRules,
  duplicateRules,
  namespaceRules,
  postRendererRules,
  placementRules,
  clusterRules,
  karpenterClassRules,
  karpenterCrdRules,
  karpenterTerraformRules,
  valueRules,
  crdRules,
  resourceRules,
  missingCrdRules,
  fluxApplyRules,
  referenceRules,
  serviceRules,
  storageRules,
  admissionRules,
  pluginConfigRules,
];
