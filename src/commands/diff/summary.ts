// The words at the top of a report, which are the same on a terminal and in a comment.
import { groupBy } from "../../base/data";
import { count } from "../../base/terminal";
import type { Effect } from "../../judge/effects/arguments";
import type { ChangeReview } from "../../judge/review";
import type { ImageChange } from "../../judge/step/images";
import type { TerraformRow } from "../../judge/step/terraform-rows";
import { leavesChangeUnread } from "../../repository/change/omissions";
import { isEmpty } from "./document";

export interface Alarm {
  level: "error" | "warning";
  text: string;
}

const TERRAFORM_ALARMS: Partial<Record<Effect, Alarm>> = {
  "replaces-cluster": {
    level: "error",
    text: "Applying the Terraform replaces the cluster, with every node and workload.",
  },
  destroys: { level: "error", text: "Applying the Terraform destroys resources." },
  "replaces-nodes": { level: "warning", text: "Applying the Terraform replaces nodes." },
  unknown: { level: "warning", text: "Only a plan can tell what some of the Terraform's changes do." },
};

/** What must not be missed, the worst first. None of it quotes a file. */
export function listAlarms({ terraform, risks, skipped, complete }: ChangeReview): Alarm[] {
  const errors = risks.filter(({ severity }) => severity === "error").length;
  const unread = skipped.filter(leavesChangeUnread).length;
  const alarms: (Alarm | false | undefined)[] = [
    terraform[0] && TERRAFORM_ALARMS[terraform[0].effect],
    errors > 0 && { level: "error", text: `${count(errors, "error")}: do not merge this as it is.` },
    risks.length > errors && { level: "warning", text: `${count(risks.length - errors, "risk")} to weigh.` },
    !complete && {
      level: "warning",
      text: `This report is incomplete: ${count(unread, "part")} could not be compared.`,
    },
  ];
  return alarms
    .flatMap((alarm) => alarm || [])
    .sort((a, b) => Number(b.level === "error") - Number(a.level === "error"));
}

export function describeTotals(review: ChangeReview): string {
  const { releases, clusters, terraform, images, skipped, risks } = review;
  if (isEmpty(review)) {
    if (skipped.length > 0) return "No changes in what could be compared.";
    return risks.length > 0 ? "No object or Terraform argument differs." : "No changes.";
  }
  const outside = clusters.flatMap(({ objects }) => objects).length;
  const totals = [
    terraform.length > 0 && count(terraform.length, "Terraform setting"),
    releases.length > 0 && count(releases.length, "release"),
    images.length > 0 && count(images.length, "image"),
    outside > 0 && `${count(outside, "object")} outside charts`,
  ];
  return `Changed: ${totals.filter(Boolean).join(", ")}.`;
}

const LONGEST_VALUE = 100;

/** Two long values are cut to the part where they start to differ. */
export function shortenSides({ from, to }: Pick<TerraformRow, "from" | "to">): [from: string, to: string] {
  const [old = "", now = ""] = [from, to].map((text) => (text ?? "(none)").replace(/\s*\n\s*/g, " ") || '""');
  let shared = 0;
  while (shared < old.length && old[shared] === now[shared]) shared++;
  const start = Math.max(old.length, now.length) > LONGEST_VALUE ? Math.max(0, shared - LONGEST_VALUE / 3) | 0 : 0;
  const cut = (text: string): string =>
    (start > 0 ? "…" : "") +
    text.slice(start, start + LONGEST_VALUE) +
    (text.length > start + LONGEST_VALUE ? "…" : "");
  return [cut(old), cut(now)];
}

/** One entry for each move of an image, with the objects that make it. The part of a name that stays is said once. */
export function groupImages(images: ImageChange[]): { move: string; users: string[] }[] {
  const describeMove = ({ from, to }: ImageChange): string => {
    if (from === null || to === null) return `${from ?? to} (${from === null ? "new" : "removed"})`;
    const name = /^.*?:(?=[^/]*$)/.exec(from)?.[0];
    return `${from} → ${name && to.startsWith(name) ? to.slice(name.length) : to}`;
  };
  return [...groupBy(images, describeMove)].map(([move, same]) => ({
    move,
    users: same.map(({ cluster, object }) => `${cluster}: ${object}`),
  }));
}
