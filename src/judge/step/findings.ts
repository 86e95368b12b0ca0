// Which of `check`'s findings a step from one state to another brings.
import { groupBy } from "../../base/data";
import type { Finding } from "../findings/findings";

const VERSION = /\bv?\d+\.\d+\.\d+(?:[-+][\w.+-]*\w)?/g;

const readMessage = ({ message }: Finding): string => message;

/** Each version of a chart words its failure in its own way, after the part that names the chart. */
function readGist({ rule, message }: Finding): string {
  return (rule === "render-failed" ? message.replace(/: [^]*/, "") : message).replace(VERSION, "");
}

/** Pairs findings off one to one, and returns what is left of each side. Lines do not count, since an edit moves them. */
function dropPairs(before: Finding[], after: Finding[], read: (finding: Finding) => string): [Finding[], Finding[]] {
  const identify = (finding: Finding): string =>
    JSON.stringify([finding.rule, finding.severity, finding.cluster, finding.file, read(finding)]);
  const unpaired = groupBy(before, identify);
  const added = after.filter((finding) => !unpaired.get(identify(finding))?.pop());
  return [[...unpaired.values()].flat(), added];
}

/** One finding for each place and message, however many clusters share it. `cluster` then lists them. */
export function mergeFindings(findings: Finding[]): Finding[] {
  // Each generated cluster has its own copy of a file, so the cluster's name is no part of the cause.
  const identify = ({ cluster, rule, severity, file, message, fix, line, column }: Finding): string => {
    const shared = file
      .split("/")
      .map((part) => (part === cluster ? "*" : part))
      .join("/");
    return JSON.stringify([rule, severity, shared, message, fix, line, column]);
  };
  return [...groupBy(findings, identify).values()].map((same) => ({
    ...same[0],
    cluster: same.map(({ cluster }) => cluster).join(", "),
  }));
}

/** A finding that the earlier state has too is not new, even when its message now names another version. */
export function findNewFindings(before: Finding[], after: Finding[]): Finding[] {
  const [, added] = dropPairs(...dropPairs(before, after, readMessage), readGist);
  return added;
}
