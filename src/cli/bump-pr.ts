// `bump --pr`. Loaded only then, since it brings Octokit, `check` and `diff` with it.
import { appendFileSync } from "node:fs";
import { keepPullRequests } from "../commands/bot";
import { formatFailureSummary, formatJobSummary, formatReport } from "../commands/bot/summary";
import { InputError, located, messageOf, NOWHERE } from "../base/located";
import type { Context, ExitCode } from "./context";

function summarize(context: Context, markdown: string): void {
  const file = context.env.GITHUB_STEP_SUMMARY;
  try {
    if (file) appendFileSync(file, markdown);
  } catch (error) {
    const message = `could not write the job summary: ${messageOf(error)}`;
    context.faults("warning", [located(NOWHERE, message, "Check GITHUB_STEP_SUMMARY.")]);
  }
}

export async function bumpPullRequests(
  context: Context,
  flags: { dryRun?: boolean; only?: string[] },
): Promise<ExitCode> {
  const report = await keepPullRequests(context.runOptions, flags).catch((error: unknown) => {
    if (error instanceof InputError) summarize(context, formatFailureSummary(error.errors));
    throw error;
  });
  context.faults("warning", report.warnings);
  context.result(report, () => formatReport(report, context.paint));
  summarize(context, formatJobSummary(report));
  return report.errors.length > 0 ? 1 : 0;
}
