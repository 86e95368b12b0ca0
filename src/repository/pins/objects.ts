// What one Flux object or EC2NodeClass pins, or why it pins nothing that we can move.
import { posix } from "node:path";
import { dig, unique, type KeyPath } from "../../base/data";
import { startOf, type Position } from "../../base/located";
import { CHART_FIELDS } from "../declared/cluster";
import { describeDoubt, findDoubt, type Manifest } from "../declared/kustomize/manifest";
import { findSlot, findTyped, locateTyped, type Typed } from "../declared/kustomize/typed";
import { readAmiRelease } from "./ami";
import { FLUX_SOURCE } from "./flux-itself";
import { readGitRef } from "./git";
import { listImageFields, listInnerPaths, readImage, readInnerDocuments } from "./images";
import { isUnmovable, skipAs, sliceSlot, type PinSource, type PinType, type Unmovable } from "./pin";
import type { Placement } from "./placements";
import type { Reading } from "./reading";
import { readSourceName, readUrl, showSource, type FindSource, type SourceName } from "./references";
import { explainUneditable, explainUnresolved, explainUrlFault, readExactVersion, readVersionOrRange } from "./slots";

/** An object with the content to read, which may be what it held before a patch. */
interface PinSubject {
  placement: Placement;
  typed: Typed;
  findSource: FindSource;
}

type ObjectReading = Omit<Reading, "type">;

export interface PinningKind {
  kind: string;
  type: PinType;
  /** Where it may hold a version. */
  versions: KeyPath[];
  /** Every field that decides what that version means. */
  decidedBy: KeyPath[];
  read(subject: PinSubject): ObjectReading | undefined;
}

const locateKind = ({ typed, file }: Manifest): Position => locateTyped(typed, ["kind"]) ?? startOf(file);
const isInsecure = ({ value }: Typed): boolean => dig(value, "spec", "insecure") === true;

export const explainUnversioned = (source: SourceName): Unmovable =>
  skipAs("unsupported", `the chart comes from ${showSource(source)}, which lists no versions`);

function findChartSource(
  { placement, findSource }: PinSubject,
  named: SourceName,
  chart: string,
): PinSource | Unmovable {
  if (named.kind !== "HelmRepository") return explainUnversioned(named);
  const found = findSource(placement, named);
  if (isUnmovable(found)) return found;
  const [repository, rival] = found;
  if (rival) {
    const files = unique([repository.file, rival.file]).join(" and ");
    return skipAs("no-source", `${showSource(named)} has different URLs in ${files}`);
  }
  const doubt = findDoubt(repository, ["spec", "url"]);
  if (doubt) return skipAs("unsupported", `its source's URL is not known: ${describeDoubt(doubt)}`);
  const url = readUrl(repository.typed);
  const fault = explainUrlFault(url, /^(https?|oci):\/\//) ?? explainUnresolved("chart's name", chart);
  return fault ?? { type: "chart", repository: url ?? "", name: chart, insecure: isInsecure(repository.typed) };
}

/** `base` leads to the fields of a HelmChart's `spec`, which a HelmRelease holds too. */
function readChart(subject: PinSubject, base: KeyPath): ObjectReading | undefined {
  const { manifest } = subject.placement;
  const spec = findTyped(subject.typed, ...base);
  const slot = findSlot(spec, "version");
  // A base may leave its chart to the overlay.
  const chart = findSlot(spec, "chart") ?? findSlot(manifest.typed, ...base, "chart");
  if (!chart) {
    const outcome = skipAs("no-source", "it names no chart, and no kustomization applies it as a patch");
    return slot && { name: manifest.name, at: slot, outcome };
  }
  const named = readSourceName(manifest, findTyped(spec, "sourceRef"));
  const source = findChartSource(subject, named, chart.text);
  const read = slot
    ? readVersionOrRange(slot, "helm")
    : skipAs("unpinned", "it sets no version, so Flux takes the newest");
  const name = /\w/.test(posix.basename(chart.text)) ? posix.basename(chart.text) : manifest.name;
  const at = slot ?? chart;
  if (isUnmovable(read) && named.kind === "HelmRepository") return { name, at, outcome: read };
  if (isUnmovable(source)) return { name, at, outcome: source };
  return { name, at, outcome: isUnmovable(read) ? read : { source, ...read } };
}

/** In an OCIRepository a digest wins over `semver`, and that over a tag. */
function readArtifact({ placement: { manifest }, typed }: PinSubject): ObjectReading {
  const [tag, semver, digest] = ["tag", "semver", "digest"].map((key) => findSlot(typed, "spec", "ref", key));
  const address = readUrl(typed) ?? readUrl(manifest.typed);
  const name = /^oci:\/\/.+\/([\w.-]+)$/.exec(address ?? "")?.[1] ?? manifest.name;
  const slot = semver ?? tag;
  const skip = (outcome: Unmovable): ObjectReading => ({ name, at: slot ?? digest ?? locateKind(manifest), outcome });
  if (!slot && digest) return skip(skipAs("not-a-version", "it is pinned by digest alone"));
  if (!slot) return skip(skipAs("unpinned", "it sets no tag, so Flux takes latest"));
  if (!address) return skip(skipAs("no-source", "it has no URL, and no kustomization applies it as a patch"));
  if (slot.text.includes("@sha256:"))
    return skip(skipAs("not-a-version", "the tag holds a digest; move that to ref.digest"));
  const read = semver ? readVersionOrRange(slot, "helm") : readExactVersion(slot);
  if (isUnmovable(read)) return skip(read);
  if (read.version.short && !semver) return skip(skipAs("not-a-version", `"${slot.text}" is not a full version`));
  // A digest or a filter decides what such a range gives.
  if ((read.range ?? read.version.short) && (digest ?? findSlot(typed, "spec", "ref", "semverFilter")))
    return skip(skipAs("range", `"${slot.text}" is a range`));
  const digestFault = digest && (explainUnresolved("digest", digest.text) ?? explainUneditable("digest", digest));
  const fault = explainUrlFault(address, /^oci:\/\/.+\/[^/]+$/) ?? digestFault;
  if (fault) return skip(fault);
  const repository = address.slice(0, address.lastIndexOf("/"));
  const source: PinSource = { type: "chart", repository, name, insecure: isInsecure(typed) };
  return { name, at: slot, outcome: { source, ...read, isTag: !semver, digest } };
}

const ALIAS = ["spec", "amiSelectorTerms", 0, "alias"];

function readAmi({ placement: { manifest }, typed }: PinSubject): ObjectReading {
  const alias = findSlot(typed, ...ALIAS);
  if (!alias)
    return {
      name: "ami",
      at: locateKind(manifest),
      outcome: skipAs("unsupported", "it selects AMIs without an alias"),
    };
  const family = /^(\w+)@/.exec(alias.text)?.[1];
  if (!family) {
    const outcome =
      explainUnresolved("alias", alias.text) ?? skipAs("not-a-version", `"${alias.text}" is not an AMI alias`);
    return { name: "ami", at: alias, outcome };
  }
  return { name: family, at: alias, outcome: readAmiRelease(family, "pool", sliceSlot(alias, family.length + 1)) };
}

/** The Flux Operator's version of Flux, in a FluxInstance or in the values of the chart that makes one. */
function describeInstance(kind: string, base: KeyPath): PinningKind {
  const path = [...base, "distribution", "version"];
  function read({ typed }: PinSubject): ObjectReading | undefined {
    const at = findSlot(typed, ...path);
    if (!at) return undefined;
    const version = readVersionOrRange(at, "helm");
    return {
      name: FLUX_SOURCE.name,
      at,
      outcome: isUnmovable(version) ? version : { ...version, source: FLUX_SOURCE },
    };
  }
  return { kind, type: "flux", versions: [path], decidedBy: [path], read };
}

export const PINNING_KINDS: PinningKind[] = [
  {
    kind: "HelmRelease",
    type: "chart",
    versions: [["spec", "chart", "spec", "version"]],
    decidedBy: CHART_FIELDS,
    read: (subject) => readChart(subject, ["spec", "chart", "spec"]),
  },
  {
    kind: "HelmChart",
    type: "chart",
    versions: [["spec", "version"]],
    decidedBy: CHART_FIELDS,
    read: (subject) => readChart(subject, ["spec"]),
  },
  {
    kind: "OCIRepository",
    type: "chart",
    versions: ["semver", "tag"].map((key) => ["spec", "ref", key]),
    decidedBy: CHART_FIELDS,
    read: readArtifact,
  },
  {
    kind: "GitRepository",
    type: "git",
    versions: ["semver", "tag", "name", "commit"].map((key) => ["spec", "ref", key]),
    decidedBy: CHART_FIELDS,
    read: ({ typed, placement }) => readGitRef(findTyped(typed, "spec", "ref"), readUrl(placement.manifest.typed)),
  },
  { kind: "EC2NodeClass", type: "ami", versions: [ALIAS], decidedBy: [ALIAS], read: readAmi },
  describeInstance("FluxInstance", ["spec"]),
  describeInstance("HelmRelease", ["spec", "values", "instance"]),
];

/** Each image in a release is a kind of pin of its own, since a patch may replace one and leave the rest. */
function listImageKinds({ kind, typed }: Manifest): PinningKind[] {
  const describe = (path: KeyPath, read: PinningKind["read"]): PinningKind => {
    return { kind, type: "image", versions: [path], decidedBy: [path.slice(0, -1)], read };
  };
  const spec = dig(typed.value, "spec");
  const own = listImageFields(spec, ["spec"]).map((fields) =>
    describe(fields.path, (state) => readImage(state.typed, fields)),
  );
  const inner = listInnerPaths(spec, ["spec"]).flatMap((path) =>
    readInnerDocuments(typed, path).flatMap((document) =>
      listImageFields(document.value).map((fields) => describe(path, () => readImage(document, fields))),
    ),
  );
  return [...own, ...inner];
}

export function listPinningKinds(manifest: Manifest): PinningKind[] {
  const kinds = PINNING_KINDS.filter(({ kind }) => kind === manifest.kind);
  // Writing the values out is far cheaper than walking them.
  const hasImages = manifest.kind === "HelmRelease" && /image|pullPolicy/i.test(JSON.stringify(manifest.typed.value));
  return hasImages ? [...kinds, ...listImageKinds(manifest)] : kinds;
}
