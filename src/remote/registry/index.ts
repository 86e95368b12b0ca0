import { openCache } from "./cache";
import { isOci, type Chart, type ChartArchive, type ChartSource } from "./chart";
import { listAddonVersions, type Addon } from "./eks-addons";
import { helmRepositories } from "./helm-repository";
import { createHttp, type HttpOptions } from "../http/client";
import { ociRegistries, type OciSource } from "./oci";
import { oncePerKey } from "../../base/once";
import { providerRegistries, type ProviderSource } from "./providers";
import { moduleRegistries, openTerraformHosts } from "./terraform";

export { unpackChart } from "./archive";
export { isOci, ociChart, type Chart, type ChartArchive, type ChartMetadata, type ChartVersion } from "./chart";
export { DownloadError, shown, type FailureKind } from "../http/failure";
export { moduleAddress, type ModuleAddress } from "./terraform";

export type RegistryOptions = HttpOptions;

/** Charts, images, modules and providers, wherever they are published. Call it freely and in parallel: it paces and shares requests. */
export interface Registry extends OciSource, ProviderSource {
  /** The versions of a Terraform registry module, by its `source`. */
  moduleVersions(source: string): Promise<string[]>;
  addonVersions(addon: Addon): Promise<string[]>;
}

/** Make one for each run: it fetches each index, tag list and archive once. */
export function createRegistry(options: RegistryOptions = {}): Registry {
  const { env = process.env } = options;
  const http = createHttp(options);
  const cache = openCache(env);
  const oci = ociRegistries(http, cache, env);
  const helm = helmRepositories(http, cache, env, oci);
  const terraform = openTerraformHosts(http, env);
  const sourceOf = (chart: Chart): ChartSource => (isOci(chart) ? oci : helm);
  const archives = oncePerKey<Promise<ChartArchive>>();
  return {
    versions: (chart) => sourceOf(chart).versions(chart),
    metadata: (chart, version) => sourceOf(chart).metadata(chart, version),
    archive: (chart, version) =>
      archives(JSON.stringify([chart.repository, chart.name, version]), () => sourceOf(chart).archive(chart, version)),
    digest: (chart, tag) => oci.digest(chart, tag),
    moduleVersions: moduleRegistries(terraform),
    addonVersions: (addon) => listAddonVersions(http, env, addon),
    ...providerRegistries(terraform, cache),
  };
}
