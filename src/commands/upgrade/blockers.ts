// What `check` finds in the repository as a round would leave it.
import { InputError } from "../../base/located";
import { findNewFindings } from "../../judge/step/findings";
import { check, type CheckResult, type Finding, type RuleId } from "../check";
import { planGenerate, type UpgradeState } from "./state";
import { addBlocker, type Way } from "./way";

/** These stop an upgrade even where they are there already, or are only warnings. */
const STOPPING: RuleId[] = ["api-not-served", "eviction-blocked", "node-version"];

export const checkState = ({ run, cluster }: UpgradeState): Promise<CheckResult> =>
  check({ ...run, clusters: [cluster.name] }, { withoutDrift: true });

/** `today` is the result for the repository as it is. */
export function addFindings(way: Way, today: CheckResult, upgraded: CheckResult): void {
  const added = findNewFindings(today.findings, upgraded.findings);
  const stops = (finding: Finding): boolean =>
    STOPPING.includes(finding.rule) || (finding.severity === "error" && added.includes(finding));
  const earlier: { rule: string; file: string; line?: number }[] = [...way.covered, ...way.blockers];
  for (const finding of upgraded.findings.filter(stops)) {
    const { rule, file, line } = finding;
    const isSaid = earlier.some((one) => one.rule === rule && one.file === file && (one.line ?? line) === line);
    if (!isSaid) way.blockers.push({ ...finding, severity: "error" });
  }
}

/** `generate` is stricter than `check`, and no step may leave a config that it refuses. */
export async function addRefusals(way: Way): Promise<void> {
  const planned = way.blockers.length === 0 && (await planGenerate(way.state));
  if (planned instanceof InputError) for (const fault of planned.errors) addBlocker(way, "config-refused", fault);
}
