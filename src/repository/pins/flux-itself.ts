// The version of Flux, in the manifests that `flux bootstrap` commits.
import { groupBy, unique } from "../../base/data";
import { decode } from "../../base/encoding";
import { startOf } from "../../base/located";
import { cutPieces } from "../declared/kustomize/documents";
import { peekKind } from "../declared/kustomize/files";
import { locateTyped } from "../declared/kustomize/typed";
import type { Artifact } from "../flux/artifact";
import { isUnmovable, skipAs, type PinSource, type Unmovable, type UsedApi } from "./pin";
import type { Placement } from "./placements";
import type { Reading } from "./reading";
import { readExactVersion } from "./slots";

export const FLUX_SOURCE: PinSource = { type: "flux", repository: "https://github.com/fluxcd/flux2", name: "flux" };

const HEADER = /^((?:(?:---|#.*)?\r?\n)*?# Flux [Vv]ersion: )(\S+)\r?\n# Components: ([a-z][a-z,-]*)/;

export function isFluxExport(file: string, text: string): boolean {
  return HEADER.test(text.slice(0, 1000)) || (/(^|\/)gotk-components\.ya?ml$/.test(file) && text.includes("image:"));
}

const EXPORTED_KIND =
  /^(Namespace|NetworkPolicy|ResourceQuota|ClusterRole(Binding)?|CustomResourceDefinition|Service(Account)?|Deployment)$/;

/** The flags that give the same installation again. Flux's own template has one place for each. */
function readFlags(text: string, components: string): string[] | Unmovable {
  const byKind = groupBy(cutPieces(text), (piece) => peekKind(piece.text));
  const foreign = [...byKind.keys()].find((kind) => kind && !EXPORTED_KIND.test(kind));
  if (foreign) return skipAs("not-editable", `the file holds a ${foreign}, which a new export would drop`);
  const deployments = (byKind.get("Deployment") ?? []).map((piece) => piece.text).join("");
  const find = (pattern: RegExp): string | undefined => pattern.exec(deployments)?.[1];
  const settings = {
    components,
    namespace: find(/^ {2}namespace: ([\w-]+)/m),
    registry: find(/^ +image: ([\w.:/-]+)\/[a-z-]+:v\d/m),
    "image-pull-secret": find(/^ +imagePullSecrets:\s+- name: ([\w.-]+)/m),
    "watch-all-namespaces": find(/--watch-all-namespaces=(true|false)/),
    "log-level": find(/--log-level=(\w+)/),
    "cluster-domain": find(/--(?:storage-adv|events)-addr=\S+?\.svc\.([\w.-]+)\.\/?\s/),
    "network-policy": String(byKind.has("NetworkPolicy")),
    "toleration-keys": unique(deployments.match(/(?<=^ {6}- key: )[\w./-]+/gm) ?? []).join(","),
  };
  if (!settings.registry) return skipAs("not-editable", "the file's images are not as `flux install` writes them");
  return Object.entries(settings).flatMap(([flag, value]) => (value ? `--${flag}=${value}` : []));
}

export function readFluxExport(artifact: Artifact, file: string): Reading {
  const { text } = decode(artifact.read(file));
  const [, before = "", version = "", components] = HEADER.exec(text.slice(0, 1000)) ?? [];
  const at = { file, line: before.split("\n").length, column: 1, text: version, offset: before.length, bare: false };
  const reading = { type: "flux", name: FLUX_SOURCE.name, at } as const;
  if (!components)
    return { ...reading, outcome: skipAs("unreadable", "the file lacks the header that `flux install` writes") };
  const [exact, flags] = [readExactVersion(at), readFlags(text, components)];
  if (isUnmovable(exact)) return { ...reading, outcome: exact };
  if (isUnmovable(flags)) return { ...reading, outcome: flags };
  return { ...reading, outcome: { ...exact, source: FLUX_SOURCE, exported: { text, flags } } };
}

export function listUsedApis(placed: Placement[], roots: string[]): UsedApi[] {
  const applied = placed.filter(({ batch, droppedBy }) => roots.includes(batch.root) && !batch.leftOut && !droppedBy);
  const byApi = groupBy(applied, ({ manifest }) => `${manifest.apiVersion} ${manifest.kind}`);
  return [...byApi.values()].map(([{ manifest }]) => {
    const { apiVersion, kind, typed, file } = manifest;
    return { apiVersion, kind, at: locateTyped(typed, ["apiVersion"]) ?? startOf(file) };
  });
}
