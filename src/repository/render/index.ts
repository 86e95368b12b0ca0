import type { FluxCluster, Release } from "../flux/model";
import { hiderOf } from "../flux/secrets";
import { DownloadError } from "../../remote/registry";
import { located, type Located } from "../../base/located";
import { chartOf } from "./chart";
import { fetchChart, withValuesFiles } from "./fetch";
import { helmTemplate, type Capabilities } from "./helm";
import type { RenderFailure, Rendering } from "./model";
import { installed, parseRendered, postRendered, TemplateError } from "./objects";
import type { Run } from "../../model/run";

export type * from "./model";

const LONGEST_MESSAGE = 1000;

/** A failure is a result. Throws an InputError only when helm or kustomize is not installed. */
export async function renderRelease(
  { tree, remotes, env }: Run,
  cluster: Capabilities & Pick<FluxCluster, "secrets">,
  release: Release,
): Promise<Rendering> {
  const failure = (cause: RenderFailure["cause"], fault: Located): RenderFailure => {
    const message = hiderOf(cluster.secrets)(fault.message).slice(0, LONGEST_MESSAGE);
    return { ...located(fault, message, fault.fix), ok: false, release, cause };
  };
  if (!release.chart) return failure("unresolved", release.unresolved ?? located(release.object.at(), "no chart", ""));
  try {
    const files = withValuesFiles(tree, release, await fetchChart(tree, remotes.registry(), release.chart));
    const [output, chart] = await Promise.all([helmTemplate(files, release, cluster, env), chartOf(files)]);
    if (!output.ok) throw new TemplateError(`helm cannot render ${chart.name} ${chart.version}: ${output.stderr}`);
    const objects = await postRendered(parseRendered(output.stdout), release, env);
    return { ok: true, release, chart, ...installed(objects, release) };
  } catch (error) {
    if (error instanceof DownloadError) {
      const cause = error.kind === "missing" ? "not-found" : "download";
      return failure(cause, located(release.versionAt(), error.message, error.fix));
    }
    if (!(error instanceof TemplateError)) throw error;
    const fix = release.partialValues
      ? "Some of its values are encrypted or not in the repository, so it may still render on the cluster."
      : "Correct the release's values, or pin a version of the chart that accepts them.";
    return failure("template", located(release.object.at(["spec", "values"]), error.message, fix));
  }
}

/** Renders every release of a cluster, in parallel. */
export function renderReleases(run: Run, cluster: FluxCluster): Promise<Rendering[]> {
  return Promise.all(cluster.releases.map((release) => renderRelease(run, cluster, release)));
}
