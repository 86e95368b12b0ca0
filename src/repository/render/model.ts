import type { KubeObject, Release } from "../flux/model";
import type { Located } from "../../base/located";
import type { Data, DataMap } from "../../base/data";

export interface RenderedObject extends KubeObject {
  /** The chart's file that gave it, such as `nfd/templates/worker.yaml`. */
  template: string;
  hook: boolean;
  /** As helm printed it. Equal text means an equal object. */
  text?: string;
  /** The first key that one map of that text has twice. */
  repeatedKey?: string;
}

export interface RenderedCrd extends RenderedObject {
  /** From a `crds/` folder, which Helm installs and never upgrades; else from a template. */
  fromCrdsFolder: boolean;
}

export interface Chart {
  name: string;
  /** Exact, even when the release gives a range. */
  version: string;
  /** Chart.yaml. */
  metadata: DataMap;
  /** values.yaml, or the release's `valuesFiles`. */
  defaults: DataMap;
  /** Whether values.yaml is no map that we can read, so that `defaults` is empty. */
  hasUnreadDefaults(): boolean;
  /** values.schema.json. */
  schema: Data | undefined;
  /** Every file of the chart, by its path below the chart's folder. */
  files: ReadonlyMap<string, Buffer>;
  /** By the key that their values go under. */
  subcharts: Record<string, Chart>;
}

export interface RenderedRelease {
  ok: true;
  release: Release;
  chart: Chart;
  /** Hooks included, CRDs apart, post-renderers applied. A namespaced object always has its namespace. */
  objects: RenderedObject[];
  /** All that the chart ships, whatever the release's `crds` policy. */
  crds: RenderedCrd[];
  /** Whether the post-renderers see hooks. Undefined when the cluster's Flux version is not known. */
  patchesHooks?: boolean;
  /** The chart refused the text of variables that only the cluster knows, so it got invented values for them. */
  guessed?: boolean;
  /** The text in its objects that the chart made from a secret. */
  secrets?: string[];
  /** Why what its objects hold cannot be shown. */
  withheld?: string;
  /** What is amiss with the chart's download, though Flux would install it. */
  warnings?: string[];
}

export interface RenderFailure extends Located {
  ok: false;
  release: Release;
  /**
   * `unresolved`: see `release.unresolved`. `not-found`: the source answered, and has no such chart or version.
   * `download`: it gave no usable answer. `private`: it wants a login, which the cluster has and we lack.
   * `template`: helm or a post-renderer refused. `unread`: helm printed YAML that we cannot read.
   */
  cause: "unresolved" | "not-found" | "download" | "private" | "template" | "unread";
}

export type Rendering = RenderedRelease | RenderFailure;
