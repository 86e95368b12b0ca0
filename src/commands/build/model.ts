import type { DataMap } from "../../base/data";
import type { Located } from "../../base/located";

export interface BuiltObject {
  cluster: string;
  /** The name of the Kustomization that applies it, or that applies its release. */
  kustomization: string;
  /** The name of the HelmRelease whose chart renders it. */
  release: string | null;
  object: DataMap;
}

/** Something that Flux would apply, and that the output lacks or holds only in part. */
export interface Omission {
  cluster: string;
  /** The id of a Kustomization or HelmRelease. */
  name: string;
  code: string;
  reason: string;
  /** Flux would fail on it too, or a download failed. */
  failed: boolean;
}

export interface BuildResult {
  objects: BuiltObject[];
  skipped: Omission[];
  warnings: Located[];
  complete: boolean;
}
