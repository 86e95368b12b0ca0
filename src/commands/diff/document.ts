import type { ChangeReview } from "../../judge/review";
import { verbOf } from "../../repository/change/objects";

export interface Changes {
  added: string[];
  removed: string[];
  changed: string[];
  /** The objects that the files no longer hold, and that Flux leaves on the cluster. Absent when there are none. */
  stays?: string[];
}

/** What `diff --json` prints. */
export interface DiffDocument extends Pick<ChangeReview, "skipped" | "terraform" | "images" | "risks" | "complete"> {
  releases: {
    cluster: string;
    namespace: string;
    name: string;
    from: string | null;
    to: string | null;
    objects: Changes;
    crds: Changes;
    defaults: Changes;
    overridden: string[];
    /** Why Flux does not apply all of this. */
    held?: string;
  }[];
  clusters: ({ cluster: string } & Changes)[];
}

interface Difference {
  before: unknown;
  after: unknown;
  held?: string;
}

export const classifyChange = (change: Difference): keyof Changes =>
  change.held && !change.after ? "stays" : verbOf(change);

function changesOf<T extends Difference>(items: T[], nameOf: (item: T) => string): Changes {
  const changes: Changes = { added: [], removed: [], changed: [] };
  for (const item of items) (changes[classifyChange(item)] ??= []).push(nameOf(item));
  return changes;
}

const idOf = ({ id }: { id: string }): string => id;

/** Nothing differs in what was compared. */
export const isEmpty = ({ releases, clusters, terraform }: ChangeReview): boolean =>
  releases.length + clusters.length + terraform.length === 0;

export function diffDocument(review: ChangeReview): DiffDocument {
  const { releases, clusters, terraform, images, risks, skipped, complete } = review;
  return {
    releases: releases.map(({ cluster, namespace, name, from, to, objects, crds, defaults, held }) => ({
      cluster,
      namespace,
      name,
      from,
      to,
      objects: changesOf(objects, idOf),
      crds: changesOf(crds, idOf),
      defaults: changesOf(defaults, ({ key }) => key),
      overridden: defaults.filter(({ overridden }) => overridden).map(({ key }) => key),
      ...(held && { held }),
    })),
    clusters: clusters.map(({ cluster, objects }) => ({ cluster, ...changesOf(objects, idOf) })),
    terraform,
    images,
    risks,
    skipped,
    complete,
  };
}

/** Such as "4 added, 1 removed". */
export function tally(items: Difference[]): string {
  const lists = Object.entries({ ...changesOf(items, () => "") });
  const describe = (verb: string): string => (verb === "stays" ? "left on the cluster" : verb);
  return lists.flatMap(([verb, { length }]) => (length > 0 ? `${length} ${describe(verb)}` : [])).join(", ");
}
