// The marks that `generate` leaves in manifests for `check`. Users may set them too.
import { textAt } from "../../base/data";

/** On a manifest that Flux is not meant to apply. The value is `true`. */
export const APPLIED_BY_HAND_ANNOTATION = "gitops-init.dev/applied-by-hand";

export const isAppliedByHand = (manifest: unknown): boolean =>
  textAt(manifest, "metadata", "annotations", APPLIED_BY_HAND_ANNOTATION) === "true";

/** On a Flux Kustomization. It names the Terraform output that holds the ConfigMaps of its `substituteFrom`. */
export const TERRAFORM_OUTPUT_ANNOTATION = "gitops-init.dev/terraform-output";

/** This is that output in the Terraform that we write. */
export const CONFIG_MAPS_OUTPUT = "flux_config_maps";

export const writeSaveCommand = (terraform: string, output: string): string =>
  `${terraform} output -raw ${output} | kubectl apply -f -`;
