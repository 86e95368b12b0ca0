import { unique } from "../../base/data";
import { splitDocuments } from "./kustomize";

const USED = /apiVersion["']?:\s*["']?([\w-]+\.[\w.-]+\/v\w+)["']?(?:,?\s*["']?kind["']?:\s*["']?(\w+))?/g;

const PROMETHEUS = ["PodMonitor", "Probe", "PrometheusRule", "ServiceMonitor"].map(
  (kind) => `monitoring.coreos.com/v1/${kind}`,
);

/** The APIs that other charts commonly ask about, by the charts that bring them. */
const BROUGHT: [RegExp, string[]][] = [
  [/(?:chart: ["']?|oci:\/\/\S+\/)(?:kube-prometheus-stack|prometheus-operator-crds)\b/, PROMETHEUS],
  [
    /(?:chart: ["']?|oci:\/\/\S+\/)cert-manager["']?\s/,
    ["cert-manager.io/v1/Certificate", "cert-manager.io/v1/Issuer"],
  ],
];

function defined(document: string): string[] {
  if (!/^kind: CustomResourceDefinition/m.test(document)) return [];
  const group = /^ {2}group: (\S+)/m.exec(document)?.[1];
  const kind = /^ {4}kind: (\w+)/m.exec(document)?.[1];
  const versions = [...document.matchAll(/^ {2}(?:- | {2}| {2}- | {4})name: (v\d\w*)\s*$/gm)];
  return group && kind ? versions.map(([, version]) => `${group}/${version}/${kind}`) : [];
}

/**
 * The custom APIs that some manifests use, define or install. This reads text, not built objects, so that a
 * comparison, which builds few Kustomizations, renders a chart just as a full read does.
 */
export function apiVersionsIn(texts: Iterable<string>): string[] {
  const found = new Set<string>();
  for (const text of texts) {
    for (const [, version = "", kind] of text.matchAll(USED)) found.add(kind ? `${version}/${kind}` : version);
    for (const [pattern, kinds] of BROUGHT) if (pattern.test(text)) for (const kind of kinds) found.add(kind);
    if (text.includes("CustomResourceDefinition"))
      for (const kind of splitDocuments(text).flatMap(defined)) found.add(kind);
  }
  const served = [...found].filter((name) => !name.includes(".config.k8s.io/"));
  return unique(served.flatMap((name) => [name.split("/", 2).join("/"), name])).sort();
}
