import type { FluxCluster, Release } from "../flux/model";
import { hiderOf } from "../flux/secrets";
import { DownloadError } from "../../remote/registry";
import { dig, mergeMaps } from "../../base/data";
import { located, type Located } from "../../base/located";
import { attachStandIns, maskFailure } from "./conceal";
import { loadChart, type LoadedChart } from "./fetch";
import { helmTemplate, type Capabilities } from "./helm";
import type { RenderedRelease, RenderFailure, Rendering } from "./model";
import { installed, parseRendered, postRendered, TemplateError } from "./objects";
import { replaceSecrets } from "./stand-in-values";
import type { Run } from "../../model/run";

export type * from "./model";

const LONGEST_MESSAGE = 1000;

type Output = Pick<RenderedRelease, "objects" | "crds"> | TemplateError;

async function renderObjects(
  loaded: LoadedChart,
  release: Release,
  cluster: Capabilities,
  env: NodeJS.ProcessEnv,
): Promise<Output> {
  const { ok, stdout, stderr } = await helmTemplate(loaded, release, cluster, env);
  if (!ok) return new TemplateError(`helm cannot render ${loaded.chart.name} ${loaded.chart.version}: ${stderr}`);
  try {
    return installed(await postRendered(parseRendered(stdout, loaded.crds), release, env), release);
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

/**
 * A failure is a result. Throws an InputError only when helm or kustomize is not installed. A release that has secrets
 * is rendered with stand-ins too, unless `forDisplay` is false.
 */
export async function renderRelease(
  { tree, remotes, env }: Run,
  cluster: Capabilities & Pick<FluxCluster, "secrets" | "objects">,
  release: Release,
  forDisplay = true,
): Promise<Rendering> {
  const failure = (cause: RenderFailure["cause"], fault: Located): RenderFailure => {
    const message = hiderOf(cluster.secrets)(fault.message).slice(0, LONGEST_MESSAGE);
    return { ...located(fault, message, fault.fix), ok: false, release, cause };
  };
  if (!release.chart) return failure("unresolved", release.unresolved ?? located(release.object.at(), "no chart", ""));
  let loaded: LoadedChart;
  try {
    loaded = await loadChart(tree, remotes.registry(), release, release.chart);
  } catch (error) {
    if (!(error instanceof DownloadError)) throw error;
    return failure(classifyDownload(error, release), located(release.versionAt(), error.message, error.fix));
  }
  const { chart, warnings } = loaded;
  const render = (one: Release): Promise<Output> => renderObjects(loaded, one, cluster, env);
  const standIn = forDisplay ? replaceSecrets(release, chart, cluster) : undefined;
  const [real, other] = await Promise.all([render(release), standIn && render(standIn)]);

  if (real instanceof TemplateError) {
    const otherMessage = other instanceof TemplateError ? other.message : undefined;
    const message = standIn ? maskFailure(real.message, otherMessage, chart, standIn) : real.message;
    const fix = release.partialValues
      ? "Some of its values are encrypted or not in the repository, so it may still render on the cluster."
      : "Correct the release's values, or pin a version of the chart that accepts them.";
    return failure("template", located(release.object.at(["spec", "values"]), message, fix));
  }
  const rendered: RenderedRelease = { ok: true, release, chart, warnings, ...real };
  if (!standIn) return rendered;
  const last =
    other instanceof TemplateError && other.message.includes("schema") ? await render(withoutSchema(standIn)) : other;
  return attachStandIns(rendered, last instanceof TemplateError ? undefined : last);
}

/** Renders every release of a cluster, in parallel. */
export function renderReleases(run: Run, cluster: FluxCluster): Promise<Rendering[]> {
  return Promise.all(cluster.releases.map((release) => renderRelease(run, cluster, release)));
}
