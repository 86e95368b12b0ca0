import { lacksRealCharts } from "../support/real-charts";
import { lacksTofu, realModules } from "../support/tofu";
import { lacks, setting } from "../support/tools";
import { KUBE_TOOLS } from "../support/kube";

/** This only catches a hang. It includes the time that a cluster of `life` waits for its turn. */
export const SCENARIO_MS = 6 * 3_600_000;

/** For `describe.skipIf` around scenarios that need only Flux. */
export function lacksFlux() {
  const controllers = setting("GITOPS_TEST_CONTROLLERS", "the controllers of Flux and Karpenter");
  return !controllers || lacksRealCharts() || lacks(...KUBE_TOOLS, "flux", "helm", "kustomize");
}

/** For `describe.skipIf` around scenarios that need only Terraform and AWS. */
export function lacksEmulator() {
  return !setting("GITOPS_TEST_MOTO", "an emulator of AWS") || !realModules() || lacksTofu();
}

/** For `describe.skipIf` around scenarios that need both. */
export function lacksRehearsal() {
  return lacksEmulator() || lacksFlux();
}
