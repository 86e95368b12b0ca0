// The schemas of Kubernetes' and Flux's own kinds. scripts/refresh-schemas.mjs writes the tables.
import { lazy } from "../../base/once";

export interface SchemaTable {
  /** The minor that the table was read from. */
  version: string;
  /** By `apiVersion/Kind`. */
  kinds: Record<string, { type: string; namespaced: boolean }>;
  /** OpenAPI schemas, in which `$ref` names another of them. */
  types: Record<string, Record<string, unknown>>;
}

/** The fields that the newest Flux has added or loosened since the minor of our table, by kind. */
export const LATER_FLUX_FIELDS: ReadonlyMap<string, RegExp> = new Map([
  ["GitRepository", /^spec\.provider$/],
  [
    "HelmRelease",
    /^spec\.(postRenderStrategy|upgrade\.chartNameChangeStrategy|valuesFrom\.\d+\.literal|healthCheckExprs\.\d+\.kind)$/,
  ],
  ["Kustomization", /^spec\.(buildMetadata|ignore|postBuild\.substituteStrategy|healthCheckExprs\.\d+\.kind)$/],
  ["OCIRepository", /^spec\.verify\.trustedRootSecretRef$/],
]);

export const loadKubernetesSchemas = lazy(
  async (): Promise<SchemaTable> => (await import("./kubernetes-schemas.json")).default,
);

export const loadFluxSchemas = lazy(async (): Promise<SchemaTable> => (await import("./flux-schemas.json")).default);
