// The built-in apps: one folder each under blueprints/apps, described by its chart.json.
import * as z from "zod";
import { blueprintFiles } from "../../base/assets";
import { dig } from "../../base/data";
import { lazy } from "../../base/once";
import type { App } from "../cluster/app";
import { chartFileSchema, type ChartFile } from "./chart-file";
import { listFactsIn, ROLE_FACTS, tabulateValueFacts } from "./facts";

export const DEFAULT_NAMESPACE = "kube-system";

export const KARPENTER = "karpenter";
export const KARPENTER_CRD = "karpenter-crd";
export const NFD = "node-feature-discovery";
export const EFA_PLUGIN = "aws-efa-k8s-device-plugin";
export const NVIDIA_PLUGIN = "nvidia-device-plugin";
export const NEURON_PLUGIN = "neuron-device-plugin";

export interface CatalogApp extends ChartFile {
  /** These are the blueprints in its `config/` folder, by file name without `.ejs`. They need the chart's CRDs. */
  configTemplates: string[];
}

function readCatalogApp(name: string, files: Record<string, string>): CatalogApp {
  const path = `apps/${name}/chart.json`;
  const refuse = (why: string): Error => new Error(`blueprints/${path} is wrong: ${why}`);
  const parsed = chartFileSchema.safeParse(JSON.parse(files[path] ?? ""));
  if (!parsed.success) throw refuse(z.prettifyError(parsed.error));
  const { values, patches, iam = {}, serviceAccount, follows, dependsOn, after } = parsed.data;
  for (const [data, table] of [
    [[values, patches], tabulateValueFacts(after)],
    [iam, ROLE_FACTS],
  ] as const) {
    const unknown = listFactsIn(data).find((fact) => !Object.hasOwn(table, fact));
    if (unknown !== undefined) throw refuse(`"${unknown}" is none of the facts ${Object.keys(table).join(", ")}`);
  }
  if (serviceAccount && dig(values, ...serviceAccount.valuesKey.split(".")) !== "${fact:serviceAccount}") {
    throw refuse(`values must set ${serviceAccount.valuesKey} to \${fact:serviceAccount}`);
  }
  const missing = [...dependsOn, ...after, follows ?? name].find((other) => !(`apps/${other}/chart.json` in files));
  if (missing) throw refuse(`the catalogue has no app ${missing}`);
  const folder = `apps/${name}/config/`;
  const configTemplates = Object.keys(files)
    .filter((file) => file.startsWith(folder) && file.endsWith(".ejs"))
    .map((file) => file.slice(folder.length, -".ejs".length));
  return { ...parsed.data, configTemplates };
}

/** `files` holds the text of each file under blueprints/, by its path there. */
export function readCatalog(files: Record<string, string>): Map<string, CatalogApp> {
  const names = Object.keys(files).flatMap((path) => /^apps\/([^/]+)\/chart\.json$/.exec(path)?.[1] ?? []);
  return new Map(names.map((name) => [name, readCatalogApp(name, files)]));
}

export const builtInApps = lazy(() => readCatalog(blueprintFiles()));

export const catalogOf = ({ name, builtIn }: App): CatalogApp | undefined =>
  builtIn ? builtInApps().get(name) : undefined;
