import type { Config } from "../../model/config/load";
import { readText, type Tree } from "../../base/tree";
import { startOf, type Position, InputError } from "../../base/located";
import { decode } from "../../base/encoding";
import type { Report } from "../../judge/subject/rule";
import type { Finding } from "../../judge/findings/findings";
import { createCollector, ignoredRules } from "../../judge/subject/collect";
import type { Run } from "../../model/run";
import { openRepository, type Repository } from "../../repository/declared/repository";
import { drift } from "../generate";

/** Access that the built-in defaults leave open. With `terraform: false` we do not decide it. */
export function openAccess(config: Config, reportFor: (cluster: string) => Report): void {
  for (const cluster of config.clusters) {
    const { key, settings } = cluster;
    if (settings.terraform === false) continue;
    if (settings.admins === undefined) {
      reportFor(key).find(
        "admins-unset",
        cluster.at(["admins"]),
        `cluster "${key}" has no admins, so whoever last applied the Terraform is its admin`,
        'Name them, as in `admins: ["arn:aws:iam::111122223333:role/platform"]`.',
      );
    }
    if (settings.endpoint?.public !== false && settings.endpoint?.publicCidrs === undefined) {
      reportFor(key).find(
        "endpoint-open",
        cluster.at(["endpoint"]),
        `anyone on the internet can reach the API endpoint of cluster "${key}"`,
        "List your networks in `endpoint.publicCidrs`, or set `endpoint.public: false`.",
      );
    }
  }
}

/** The first line that would change. */
function firstChange(tree: Tree, file: string, content: Buffer | undefined): Position {
  if (!content) return startOf(file);
  const [now = [], next = []] = [readText(tree, file) ?? "", decode(content).text].map((text) =>
    text.split(/\r\n?|\n/),
  );
  const index = Math.max(
    0,
    now.findIndex((line, i) => line !== next[i]),
  );
  return { file, line: index + 1, column: Math.max(0, now[index]?.search(/\S/) ?? 0) + 1 };
}

export async function configDrift(
  repository: Repository,
  config: Config,
  reportFor: (cluster: string) => Report,
): Promise<void> {
  const planned = await drift(repository, config, { withoutSchema: true }).catch((error: unknown) => {
    // A fault in the generated files, such as a version that is too old, is a finding of its own rule.
    const isInFiles = error instanceof InputError && error.errors.every(({ file }) => repository.ownerOf(file));
    if (!isInFiles) throw error;
    reportFor("").skip("config-drift", `\`generate\` refuses to run: ${error.message}`);
  });
  if (!planned) return;
  const { files, conflicts, destroys, steps, unapplied, tree } = planned;
  const reportAbout = (path: string): Report => reportFor(repository.ownerOf(path) ?? "");
  const fix =
    destroys.length > 0
      ? "Run `gitops-init generate --dry-run` first: this change destroys something."
      : `Run \`gitops-init generate\` and commit the result, or change ${config.file} to match.`;
  for (const conflict of [...conflicts, ...unapplied])
    reportAbout(conflict.file).find("config-drift", conflict, conflict.message, conflict.fix);
  // The generator's own files follow the others, or differ only because another build is running.
  const changes = files.flatMap(({ path, action }) =>
    action === "keep" || action === "conflict" || path.startsWith(".gitops/") ? [] : [{ path, action }],
  );
  const missing = changes.filter(({ action }) => action === "create");
  for (const report of new Set(missing.map(({ path }) => reportAbout(path)))) {
    const [first, ...rest] = missing.filter(({ path }) => reportAbout(path) === report);
    const which = rest.length === 0 ? `${first?.path}, which is` : `${first?.path} and ${rest.length} more, which are`;
    report.find("config-drift", startOf(config.file), `${config.file} calls for ${which} missing`, fix);
  }
  for (const { path, action } of changes) {
    if (action === "create") continue;
    const message =
      action === "delete"
        ? `${config.file} no longer calls for this file`
        : `this differs from what ${config.file} calls for`;
    const at = firstChange(tree, path, steps.find((step) => step.path === path)?.content);
    reportAbout(path).find("config-drift", at, message, fix);
  }
}

/** The findings of the rules that read only the config and what it generates. */
export async function checkConfig(run: Run): Promise<Finding[]> {
  const { config } = run;
  if (!config?.clusters.length) return [];
  try {
    const collector = createCollector(ignoredRules(config));
    openAccess(config, collector.reportFor);
    await configDrift(openRepository(run), config, collector.reportFor);
    return collector.collected().findings;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // `generate` refuses this config, so no file can match it.
    return error.errors.map((fault) => ({ rule: "config-drift", severity: "error", cluster: "", ...fault }));
  }
}
