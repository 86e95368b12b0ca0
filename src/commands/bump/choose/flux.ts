import { findLineEnd } from "../../../base/encoding";
import { isBefore, minorOf, type Version } from "../../../base/versions";
import { listRemovingMinors } from "../../../model/facts/flux-apis";
import { firstFluxFor, fluxSupports } from "../../../model/facts/flux-support";
import type { FluxExport, Pin } from "../../../repository/pins/pin";
import { LookupSkip, type Datasource, type Note, type TextEdit } from "./datasource";
import type { FluxProgram } from "./flux-program";

function explainRemovedApi({ version, usedApis = [] }: Pin, to: Version): string | undefined {
  for (const { apiVersion, kind, at } of usedApis) {
    const [minor] = listRemovingMinors(version.text, to.text, apiVersion);
    if (minor) return `Flux ${minor} no longer serves ${apiVersion}, which the ${kind} at ${at.file}:${at.line} uses`;
  }
  return undefined;
}

/** A cluster that is ahead of a Flux release is no reason to stay on an older one. */
function explainOldCluster(kubernetes: string, to: Version): string | undefined {
  const first = firstFluxFor(kubernetes);
  return first && isBefore(first, to.text) && fluxSupports(to.text, kubernetes) === false
    ? `Flux ${minorOf(to.text)} no longer supports Kubernetes ${kubernetes}`
    : undefined;
}

async function explainUnwritable(flux: FluxProgram, { text }: Version): Promise<string | undefined> {
  const installed = await flux.readVersion();
  if (!installed)
    throw new LookupSkip("needs-program", `${text} is out, but writing it needs flux, which is not installed`);
  const canWrite = installed === text || (flux.mayDownload && minorOf(installed) === minorOf(text));
  return canWrite ? undefined : `writing it needs flux ${text}, and ${installed} is installed`;
}

async function exportAgain(
  file: string,
  { text, flags }: FluxExport,
  to: Version,
  flux: FluxProgram,
): Promise<TextEdit[]> {
  const exported = await flux.exportComponents(to.text, flags);
  return [{ file, offset: 0, from: text, to: exported.replaceAll("\n", findLineEnd(text)) }];
}

function listFluxNotes({ version, exported }: Pin, to: Version): Note[] {
  if (!exported) {
    const text = `Upgrade the Flux Operator first, to a release that knows Flux ${minorOf(to.text)}.`;
    return minorOf(version.text) === minorOf(to.text) ? [] : [{ level: "step", text }];
  }
  const notes: Note[] = [
    {
      level: "info",
      text: "`flux install --export` wrote the whole file again, so any edit made in it by hand is gone.",
    },
  ];
  const minors = listRemovingMinors(version.text, to.text);
  if (minors.length === 0) return notes;
  const text = `Run \`flux migrate\` on the cluster first. Flux ${minors.join(" and ")} removed API versions, and their CRDs do not apply while an object is stored in one.`;
  return [{ level: "step", text, url: "https://fluxcd.io/flux/cmd/flux_migrate/" }, ...notes];
}

export const FLUX: Datasource = {
  scope: "flux",
  noun: "",
  listVersions: (_source, { projects }) => projects.listFluxReleases(),
  listLinks: ({ repository }) => [repository],
  listObjections: (pin, kubernetes, { flux }) => [
    ...kubernetes.map((minor) => (to: Version) => explainOldCluster(minor, to)),
    (to) => explainRemovedApi(pin, to),
    (to) => pin.exported && explainUnwritable(flux, to),
  ],
  listNotes: listFluxNotes,
  rewrite: ({ file, exported }, to, { flux }) => exported && exportAgain(file, exported, to, flux),
  shortIsRange: true,
  hasOptionalV: true,
};
