import type { FluxCluster } from "../../repository/flux/model";
import type { RenderedRelease } from "../../repository/render/model";
import type { Position } from "../../base/located";
import type { ClusterTerraform } from "../../repository/terraform";
import type { RuleId, Severity } from "../findings/catalog";
import type { PlacementRow } from "../findings/findings";
import type { DeclaredCluster, Repository } from "../../repository/declared/repository";

/** One cluster, as the rules see it. */
export interface Subject {
  repository: Repository;
  declared: DeclaredCluster;
  cluster: FluxCluster;
  /** Undefined when no Terraform in the repository is known to be this cluster's. */
  terraform: ClusterTerraform | undefined;
  /** The releases that rendered. One that did not is already reported, and no rule may guess at it. */
  rendered: RenderedRelease[];
  /** No chart was read, so `rendered` is empty. */
  offline: boolean;
}

/** Where rules put what they find about one cluster. */
export interface Report {
  /** `severity` is the catalog's unless given. */
  find(rule: RuleId, at: Position, message: string, fix: string, severity?: Severity): void;
  /** Something that could not be judged. `code` is a stable word for the reason, by default `undecided`. */
  skip(name: string, reason: string, code?: string): void;
  /** The cluster's placement table: its columns (`nodeGroup/<name>`, `nodePool/<name>`) and rows. */
  place(nodeSets: string[], rows: Omit<PlacementRow, "cluster">[]): void;
}

/** A family of rules, which is one file under `rules/`. It runs once for each cluster. */
export type Rules = (subject: Subject, report: Report) => void | Promise<void>;
