import type { Report } from "./rule";
import { RENDER_CODES } from "../../repository/change/omissions";
import { describePrivateChart, type RenderFailure, type Rendering } from "../../repository/render";

function reportRenderFailure(failure: RenderFailure, report: Report): void {
  const { cause, release, message, fix } = failure;
  // An unresolved release is among the cluster's problems already.
  if (cause === "unresolved") return;
  if (cause === "not-found") report.find("chart-missing", failure, message, fix);
  else if (cause === "private") report.skip(release.object.id, describePrivateChart(failure), RENDER_CODES.private);
  else if (cause === "download" || cause === "unread")
    report.skip(release.object.id, `${message}. ${fix}`.trim(), RENDER_CODES[cause]);
  else if (release.partialValues)
    report.skip(release.object.id, `some values are not in the repository, and ${message}`, "partial-values");
  else report.find("render-failed", failure, message, fix);
}

export function reportRendering(rendering: Rendering, report: Report): void {
  if (!rendering.ok) return reportRenderFailure(rendering, report);
  for (const warning of rendering.warnings ?? [])
    report.skip(`the digest of ${rendering.release.object.id}`, warning, "chart-digest");
}
