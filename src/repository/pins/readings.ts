// What one Flux object or EC2NodeClass pins, or why it pins nothing that we can move.
import { posix } from "node:path";
import { dig, unique, type KeyPath } from "../../base/data";
import { startOf, type Position } from "../../base/located";
import { CHART_FIELDS } from "../declared/cluster";
import { describeDoubt, findDoubt, type Manifest } from "../declared/kustomize/manifest";
import { findSlot, findTyped, locateTyped, type Slot, type Typed } from "../declared/kustomize/typed";
import { AMI_SOURCE, readAmiRelease } from "./ami";
import { explainUnresolved, readExactVersion, tailOf, type Pin, type PinSource } from "./pin";
import type { Placement } from "./placements";
import { readSourceName, readUrl, showSource, type FindSource, type SourceName } from "./references";

export interface Reading {
  name: string;
  at: Slot | Position;
  outcome: string | Pick<Pin, "source" | "version" | "slot" | "isTag" | "digest">;
}

/** An object with the content to read, which may be what it held before a patch. */
interface PinSubject {
  placement: Placement;
  typed: Typed;
  findSource: FindSource;
}

interface PinningKind {
  /** Where it may hold a version. */
  versions: KeyPath[];
  /** Every field that decides what that version means. */
  decidedBy: KeyPath[];
  read(subject: PinSubject): Reading | undefined;
}

const locateKind = ({ typed, file }: Manifest): Position => locateTyped(typed, ["kind"]) ?? startOf(file);
const isInsecure = ({ value }: Typed): boolean => dig(value, "spec", "insecure") === true;

function findUrlFault(url: string | undefined, scheme: RegExp): string | undefined {
  if (!url) return "its source has no URL";
  // The URL is not repeated, since it may hold a password.
  const isValid = scheme.test(url) && URL.canParse(url);
  const unresolved = explainUnresolved("source's URL", url.replace(/\/\/[^/]*@/, "//"));
  return unresolved ?? (isValid ? undefined : "its source's URL is not valid");
}

export const explainUnversioned = (source: SourceName): string =>
  `the chart comes from ${showSource(source)}, which lists no versions`;

function findChartSource({ placement, findSource }: PinSubject, named: SourceName, chart: string): PinSource | string {
  if (named.kind !== "HelmRepository") return explainUnversioned(named);
  const found = findSource(placement, named);
  if (typeof found === "string") return found;
  const [repository, rival] = found;
  if (rival) return `${showSource(named)} has different URLs in ${unique([repository.file, rival.file]).join(" and ")}`;
  const doubt = findDoubt(repository, ["spec", "url"]);
  if (doubt) return `its source's URL is not known: ${describeDoubt(doubt)}`;
  const url = readUrl(repository.typed);
  const fault = findUrlFault(url, /^(https?|oci):\/\//) ?? explainUnresolved("chart's name", chart);
  return fault ?? { type: "chart", repository: url ?? "", name: chart, insecure: isInsecure(repository.typed) };
}

/** `base` leads to the fields of a HelmChart's `spec`, which a HelmRelease holds too. */
function readChart(subject: PinSubject, base: KeyPath): Reading | undefined {
  const { manifest } = subject.placement;
  const spec = findTyped(subject.typed, ...base);
  const slot = findSlot(spec, "version");
  // A base may leave its chart to the overlay.
  const chart = findSlot(spec, "chart") ?? findSlot(manifest.typed, ...base, "chart");
  if (!chart) {
    const outcome = "it names no chart, and no kustomization applies it as a patch";
    return slot && { name: manifest.name, at: slot, outcome };
  }
  const named = readSourceName(manifest, findTyped(spec, "sourceRef"));
  const source = findChartSource(subject, named, chart.text);
  const exact = slot ? readExactVersion(slot, "chart") : "it sets no version, so Flux takes the newest";
  const name = /\w/.test(posix.basename(chart.text)) ? posix.basename(chart.text) : manifest.name;
  const at = slot ?? chart;
  if (typeof exact === "string" && named.kind === "HelmRepository") return { name, at, outcome: exact };
  if (typeof source === "string") return { name, at, outcome: source };
  return { name, at, outcome: typeof exact === "string" ? exact : { source, ...exact } };
}

/** In an OCIRepository a digest wins over `semver`, and that over a tag. */
function readArtifact({ placement: { manifest }, typed }: PinSubject): Reading {
  const [tag, semver, digest] = ["tag", "semver", "digest"].map((key) => findSlot(typed, "spec", "ref", key));
  const address = readUrl(typed) ?? readUrl(manifest.typed);
  const name = /^oci:\/\/.+\/([\w.-]+)$/.exec(address ?? "")?.[1] ?? manifest.name;
  const slot = semver ?? tag;
  const skip = (outcome: string): Reading => ({ name, at: slot ?? digest ?? locateKind(manifest), outcome });
  if (!slot) return skip(digest ? "it is pinned by digest alone" : "it sets no tag, so Flux takes latest");
  if (!address) return skip("it has no URL, and no kustomization applies it as a patch");
  if (slot.text.includes("@sha256:")) return skip("the tag holds a digest; move that to ref.digest");
  const exact = readExactVersion(slot, "chart");
  if (typeof exact === "string") return skip(semver ? exact : exact.replace(/is a range$/, "is not a version"));
  if (exact.version.short) return skip(`"${slot.text}" is ${semver ? "a range" : "not a full version"}`);
  const digestFault = digest && (explainUnresolved("digest", digest.text) ?? digest.locked);
  const fault = findUrlFault(address, /^oci:\/\/.+\/[^/]+$/) ?? digestFault;
  if (fault) return skip(fault);
  if (digest && digest.offset === undefined) return skip("the digest cannot be edited in place");
  const repository = address.slice(0, address.lastIndexOf("/"));
  const source: PinSource = { type: "chart", repository, name, insecure: isInsecure(typed) };
  return { name, at: slot, outcome: { source, ...exact, isTag: !semver, digest } };
}

const ALIAS = ["spec", "amiSelectorTerms", 0, "alias"];

function readAmi({ placement: { manifest }, typed }: PinSubject): Reading {
  const alias = findSlot(typed, ...ALIAS);
  if (!alias) return { name: "ami", at: locateKind(manifest), outcome: "it selects AMIs without an alias" };
  const family = /^(\w+)@/.exec(alias.text)?.[1];
  if (!family) {
    const outcome = explainUnresolved("alias", alias.text) ?? `"${alias.text}" is not an AMI alias`;
    return { name: "ami", at: alias, outcome };
  }
  const exact = readAmiRelease(family, tailOf(alias, family.length + 1));
  return { name: family, at: alias, outcome: typeof exact === "string" ? exact : { source: AMI_SOURCE, ...exact } };
}

export const PINNING_KINDS = new Map<string, PinningKind>([
  [
    "HelmRelease",
    {
      versions: [["spec", "chart", "spec", "version"]],
      decidedBy: CHART_FIELDS,
      read: (subject) => readChart(subject, ["spec", "chart", "spec"]),
    },
  ],
  [
    "HelmChart",
    { versions: [["spec", "version"]], decidedBy: CHART_FIELDS, read: (subject) => readChart(subject, ["spec"]) },
  ],
  [
    "OCIRepository",
    { versions: ["semver", "tag"].map((key) => ["spec", "ref", key]), decidedBy: CHART_FIELDS, read: readArtifact },
  ],
  ["EC2NodeClass", { versions: [ALIAS], decidedBy: [ALIAS], read: readAmi }],
]);
