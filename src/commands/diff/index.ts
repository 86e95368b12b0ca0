import { isDeepStrictEqual } from "node:util";
import type { Finding } from "../../judge/findings/findings";
import { reviewChange, type ChangeReview } from "../../judge/review";
import { findNewFindings } from "../../judge/step/findings";
import type { Run } from "../../model/run";
import { openStep } from "../../repository/change/base";

/** An edit to the config reaches no cluster until `generate` has run, and so shows in no other file. */
async function findConfigRisks(before: Run, after: Run): Promise<Finding[]> {
  if (!after.config?.clusters.length || isDeepStrictEqual(before.config?.settings, after.config.settings)) return [];
  const { checkConfig } = await import("../check/config");
  const findings = await checkConfig(after);
  const isChosen = ({ cluster }: Finding): boolean => after.clusters.length === 0 || after.clusters.includes(cluster);
  return findings.length > 0 ? findNewFindings(await checkConfig(before), findings).filter(isChosen) : [];
}

/** Compares the run's files with a git ref, and changes neither. */
export async function diff(run: Run, base = "HEAD"): Promise<ChangeReview> {
  const step = openStep(run, base);
  const review = await reviewChange(...step);
  const risks = [...(await findConfigRisks(...step)), ...review.risks];
  return { ...review, risks: risks.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error")) };
}
