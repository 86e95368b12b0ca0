import type { ClusterConfig, Config } from "../config/load";
import type { FluxCluster } from "../flux/model";
import type { RenderedRelease } from "../render/model";
import type { Tree } from "../repo/tree";
import type { Position } from "../report/located";
import type { ClusterTerraform } from "../terraform/index";
import type { RuleId, Severity } from "./catalog";
import type { PlacementRow } from "./findings";

/** One cluster, as the rules see it. */
export interface Subject {
  tree: Tree;
  config: Config | undefined;
  /** Its entry in the config, when it is generated. */
  declared: ClusterConfig | undefined;
  cluster: FluxCluster;
  /** Undefined when no Terraform in the repository is known to be this cluster's. */
  terraform: ClusterTerraform | undefined;
  /** The releases that rendered. One that did not is already reported, and no rule may guess at it. */
  rendered: RenderedRelease[];
  /** No chart was read, so `rendered` is empty. */
  offline: boolean;
  now: Date;
}

/** Where rules put what they find about one cluster. */
export interface Report {
  /** `severity` is the catalog's unless given. */
  find(rule: RuleId, at: Position, message: string, fix: string, severity?: Severity): void;
  /** Something that could not be judged. */
  skip(name: string, reason: string): void;
  /** The cluster's placement table: its columns (`nodeGroup/<name>`, `nodePool/<name>`) and rows. */
  place(nodeSets: string[], rows: Omit<PlacementRow, "cluster">[]): void;
}

/** A family of rules, which is one file under `rules/`. It runs once for each cluster. */
export type Rules = (subject: Subject, report: Report) => void | Promise<void>;
