import type { FluxCluster, Release } from "../flux/model";
import { hiderOf } from "../flux/secrets";
import { DownloadError } from "../../remote/registry";
import { dig, mergeMaps } from "../../base/data";
import { located, type Located } from "../../base/located";
import { attachStandIns, maskFailure } from "./conceal";
import { loadChart, type LoadedChart } from "./fetch";
import { helmTemplate } from "./helm";
import type { RenderedRelease, RenderFailure, Rendering } from "./model";
import { installed, parseRendered, postRendered, TemplateError, UnreadYaml } from "./objects";
import { replaceSecrets } from "./stand-in-values";
import { findTarget, type RenderCluster, type RenderTarget } from "./target";
import { listGuesses, listUnknownVariables, type Guess } from "./unknown-values";
import type { Run } from "../../model/run";

export { describeUnreadDefaults } from "./chart";
export type * from "./model";

const LONGEST_MESSAGE = 1000;

type Output = Pick<RenderedRelease, "objects" | "crds"> | TemplateError;

async function renderObjects(
  loaded: LoadedChart,
  release: Release,
  target: RenderTarget,
  env: NodeJS.ProcessEnv,
): Promise<Output> {
  const { ok, stdout, stderr } = await helmTemplate(loaded, release, target, env);
  if (!ok) return new TemplateError(`helm cannot render ${loaded.chart.name} ${loaded.chart.version}: ${stderr}`);
  const { patchesHooks = false } = target;
  try {
    const objects = await postRendered(parseRendered(stdout, loaded.crds), release, patchesHooks, env);
    return installed(objects, release, patchesHooks);
  } catch (error) {
    if (error instanceof TemplateError) return error;
    throw error;
  }
}

/** A stand-in need not fit the pattern or the length that the chart's schema asks of the real value. */
function withoutSchema(release: Release): Release {
  const value = mergeMaps(release.object.value, { spec: { install: { disableSchemaValidation: true } } });
  return { ...release, object: { ...release.object, value } };
}

/** Renders a release, and beside it the same with stand-ins for its secrets. A text is what may be told of a failure. */
async function renderWithStandIn(
  render: (release: Release) => Promise<Output>,
  head: Omit<RenderedRelease, "objects" | "crds">,
  standIn: Release | undefined,
): Promise<RenderedRelease | string> {
  const [real, other] = await Promise.all([render(head.release), standIn && render(standIn)]);
  if (real instanceof TemplateError) {
    const otherMessage = other instanceof TemplateError ? other.message : undefined;
    return standIn ? maskFailure(real.message, otherMessage, head.chart, standIn) : real.message;
  }
  const rendered = { ...head, ...real };
  if (!standIn) return rendered;
  const last =
    other instanceof TemplateError && other.message.includes("schema") ? await render(withoutSchema(standIn)) : other;
  return attachStandIns(rendered, last instanceof TemplateError ? undefined : last);
}

function adviseOnFailure({ partialValues }: Release, unknownVariables: string[]): string {
  if (unknownVariables.length > 0)
    return `Only the cluster knows ${unknownVariables.join(", ")}; give a stand-in with --var.`;
  return partialValues
    ? "Some of its values are encrypted or not in the repository, so it may still render on the cluster."
    : "Correct the release's values, or pin a version of the chart that accepts them.";
}

function hasLogin({ source }: Release): boolean {
  const field = (name: string): unknown => dig(source?.value, "spec", name);
  const hasProvider = (field("provider") ?? "generic") !== "generic";
  // The login of a GitRepository opens the repository, not the registries that its charts depend on.
  return (
    source?.kind !== "GitRepository" &&
    (hasProvider || ["secretRef", "certSecretRef", "serviceAccountName"].some(field))
  );
}

function classifyDownload({ kind }: DownloadError, release: Release): RenderFailure["cause"] {
  if (kind === "missing") return "not-found";
  return kind === "denied" && hasLogin(release) ? "private" : "download";
}

export const describePrivateChart = ({ message, fix }: RenderFailure): string =>
  `its chart is private, and only the cluster has the login: ${message}. ${fix}`.trim();

function describeFailure(
  { secrets }: RenderCluster,
  release: Release,
  cause: RenderFailure["cause"],
  fault: Located,
): RenderFailure {
  const message = hiderOf(secrets)(fault.message).slice(0, LONGEST_MESSAGE);
  return { ...located(fault, message, fault.fix), ok: false, release, cause };
}

async function fetchAndRender(
  run: Run,
  cluster: RenderCluster,
  release: Release,
  forDisplay: boolean,
): Promise<Rendering> {
  const { remotes, env } = run;
  const failure = (cause: RenderFailure["cause"], fault: Located): RenderFailure =>
    describeFailure(cluster, release, cause, fault);
  if (!release.chart) return failure("unresolved", release.unresolved ?? located(release.object.at(), "no chart", ""));
  let loaded: LoadedChart;
  try {
    loaded = await loadChart(remotes.registry(), release, release.chart);
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    return failure(classifyDownload(error, release), located(release.versionAt(), error.message, error.fix));
  }
  const { chart, warnings } = loaded;
  const target = await findTarget(run, cluster, release, chart);
  if (target.refusal) {
    const fix = 'Pin a version whose kubeVersion ends in "-0", as in ">=1.25.0-0", or ask its maintainers for one.';
    return failure("template", located(release.versionAt(), target.refusal, fix));
  }
  const standIn = forDisplay ? replaceSecrets(release, chart, cluster) : undefined;
  const attempt = (guess: Guess): Promise<RenderedRelease | string> =>
    renderWithStandIn(
      (one) => renderObjects(loaded, { ...one, values: guess(one.values) }, target, env),
      {
        ok: true,
        release,
        chart,
        warnings,
        patchesHooks: target.patchesHooks,
      },
      standIn,
    );
  const result = await attempt((values) => values);
  if (typeof result !== "string") return result;
  // Helm downloads what a chart's schema refers to, and the cluster may well reach it.
  if (/failing loading "https?:/.test(result))
    return failure("download", located(release.versionAt(), result, "Let helm reach that address."));

  const unknownVariables = listUnknownVariables(release);
  // Whatever comes of invented values, the cluster has others.
  const partial = unknownVariables.length > 0 ? { ...release, partialValues: true } : release;
  for (const guess of listGuesses(release.values, unknownVariables, chart, result)) {
    const guessed = await attempt(guess);
    if (typeof guessed !== "string") return { ...guessed, release: partial, guessed: true };
  }
  const fix = adviseOnFailure(partial, unknownVariables);
  return { ...failure("template", located(release.object.at(["spec", "values"]), result, fix)), release: partial };
}

/**
 * A failure is a result. Throws an InputError only when helm or kustomize is not installed. A release that has secrets
 * is rendered with stand-ins too, unless `forDisplay` is false.
 */
export async function renderRelease(
  run: Run,
  cluster: RenderCluster,
  release: Release,
  forDisplay = true,
): Promise<Rendering> {
  try {
    return await fetchAndRender(run, cluster, release, forDisplay);
  } catch (error) {
    if (!(error instanceof UnreadYaml)) throw error;
    const message = `${error.message} has YAML that we cannot read`;
    const fix = "It may be invalid. Review what `helm template --include-crds` prints.";
    return describeFailure(cluster, release, "unread", located(release.versionAt(), message, fix));
  }
}

/** Renders every release of a cluster, in parallel. */
export function renderReleases(run: Run, cluster: FluxCluster): Promise<Rendering[]> {
  return Promise.all(cluster.releases.map((release) => renderRelease(run, cluster, release)));
}
