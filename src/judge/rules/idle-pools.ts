// Pools that can start no node, and nodes that never lose a taint that they start with.
import { groupBy, unique } from "../../base/data";
import { located, type Located } from "../../base/located";
import { hasVariable, meets, type LabelRequirement } from "../../model/cluster/label-match";
import { describeNodeSet, type DescribedPool, type NodeTaint } from "../../model/cluster/node-set";
import { followsFromType, listAllowedValues } from "../../model/cluster/pool-types";
import { allInstanceTypes } from "../../model/facts/instance-types";
import { TAINT_REMOVERS } from "../../model/facts/startup-taints";
import { listAddonNames } from "../../repository/cluster/terraform-addons";
import { installsObjects } from "../../repository/cluster/terraform-installs";
import type { Severity } from "../findings/catalog";
import { describeRequirement, explainObstacles, listTaintObstacles } from "../placement/explain";
import { findShortChoice } from "../placement/fit";
import { explainBarrier } from "../placement/miss";
import { describeTaint } from "../placement/model";
import type { SizedSet } from "../placement/sizing";
import { deriveExactLabel } from "../placement/type-labels";
import { allObjects, type Layout } from "../subject/layout";
import type { Report, Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "../subject/unread";

type Pool = SizedSet & DescribedPool;
type Cause = Located & { severity: Severity };

const describe = (requirement: LabelRequirement): string =>
  describeRequirement({ ...requirement, values: requirement.values ?? [] });

function findContradiction(pool: Pool): Cause | undefined {
  for (const [key, own] of groupBy(pool.requirements, (one) => one.key)) {
    const label = Object.hasOwn(pool.labels, key) ? pool.labels[key] : undefined;
    const clashes = label !== undefined && own.some((one) => meets(one, label) === false);
    // An empty list of values is a fault of its own, which the pool's CRD refuses.
    if (!clashes && (own.length < 2 || listAllowedValues(own, key)?.length !== 0)) continue;
    const message = `no node can have ${[...(clashes ? [`its label ${key}=${label}`] : []), ...own.map(describe)].join(" and ")}`;
    const at = pool.at(["requirements", pool.requirements.indexOf(own[0])]);
    return { ...located(at, message, "Remove one of them."), severity: "error" };
  }
  return undefined;
}

/** The newest accelerators have no name in our table, and would otherwise pass for any slip. */
function mayMeet(requirement: LabelRequirement, type: string): boolean {
  const { key, operator, values = [] } = requirement;
  const isName = operator === "In" && key.endsWith("-name");
  return meets(requirement, deriveExactLabel(type, key)) ?? (!isName || values.some((value) => type.includes(value)));
}

/** Names the requirement that rules out the last types. */
function explainNoType(pool: Pool, severity: Severity): Cause | undefined {
  let types = allInstanceTypes().map(({ name }) => name);
  const earlier: LabelRequirement[] = [];
  for (const [index, requirement] of pool.requirements.entries()) {
    if (!followsFromType(requirement.key) || requirement.values?.length === 0) continue;
    const left = types.filter((type) => mayMeet(requirement, type));
    if (left.length === 0) {
      const others = earlier.length > 0 ? ` beside ${earlier.map(describe).join(" and ")}` : "";
      const message = `no instance type${severity === "error" ? "" : " that this build knows"} has ${describe(requirement)}${others}`;
      const found = unique(
        types.flatMap((type) => deriveExactLabel(type, requirement.key) ?? []).filter((one) => typeof one === "string"),
      );
      const fix =
        found.length > 0 && found.length <= 20
          ? `Allow one of ${found.join(", ")}.`
          : "Correct that requirement, or remove it.";
      return { ...located(pool.at(["requirements", index]), message, fix), severity };
    }
    types = left;
    earlier.push(requirement);
  }
  return undefined;
}

const FAMILY = /^[a-z]+\d[a-z\d-]*$/;

function findCause(pool: Pool): Cause | undefined {
  const nodes = pool.listNodes([]);
  if (nodes.length === 0) return explainNoType(pool, "error");
  // A type or a family that our table lacks may be new.
  const mayBeNew = ({ key, values = [] }: LabelRequirement): boolean =>
    hasVariable(...values) ||
    key.endsWith("instance-type") ||
    (key.endsWith("instance-family") && values.some((value) => FAMILY.test(value)));
  const isDoubtful = nodes.every(({ certain }) => !certain) && !pool.requirements.some(mayBeNew);
  const unknown = isDoubtful ? explainNoType(pool, "warning") : undefined;
  if (unknown || nodes.every(({ types }) => types.length === 0)) return unknown;
  const rooms = nodes.map((node) => ({ node, room: pool.findRoom(node, "launch") }));
  const usable = rooms.flatMap(({ room }) => room.usable);
  const short = usable.length > 0 ? findShortChoice(pool, usable) : undefined;
  if (short) {
    const message = `its minValues asks for ${short.least} values of ${short.key}, and its types have ${short.found}`;
    const at = pool.at([
      "requirements",
      pool.requirements.findIndex(({ key, minValues }) => key === short.key && minValues),
    ]);
    // Types that are newer than our table would count too, unless the pool lists its own.
    const severity = pool.instanceTypes?.length ? "error" : "warning";
    return { ...located(at, message, `Lower it to ${short.found}, or allow more types.`), severity };
  }
  const [first] = rooms;
  const type = first?.node.types[0];
  const barrier = first?.room.findBarrier(type);
  // A limit of 0 is the usual way to pause a pool.
  if (usable.length > 0 || !first || !barrier || Object.values(first.room.facts.limits ?? {}).includes(0))
    return undefined;
  const { text, fix } = explainBarrier(barrier, first.room, type);
  const path = { limit: ["limits", barrier.resource], daemons: ["requirements"], interfaces: ["efa"] }[barrier.cause];
  return { ...located(pool.at(path), text, fix), severity: "error" };
}

export function judgeIdlePools({ sets }: Layout, report: Report): void {
  for (const set of sets) {
    const cause =
      set.kind === "nodePool" && set.usesAwsKarpenter ? (findContradiction(set) ?? findCause(set)) : undefined;
    if (cause)
      report.find(
        "pool-idle",
        cause,
        `${describeNodeSet(set)} can start no node: ${cause.message}`,
        cause.fix,
        cause.severity,
      );
  }
}

function judgeStartupTaint(set: SizedSet, taint: NodeTaint, subject: Subject, layout: Layout, report: Report): void {
  const { cluster, terraform } = subject;
  const stuck = `the nodes of ${describeNodeSet(set)} keep the taint ${describeTaint(taint)}`;
  const remover = TAINT_REMOVERS.get(taint.key);
  const daemons = layout.workloads.filter(
    ({ kind, id }) => kind === "DaemonSet" && !id.endsWith("-windows") && remover?.names.test(id),
  );
  const blocked = daemons.map(({ pod }) => listTaintObstacles(pod, { ...set, taints: [...(set.taints ?? []), taint] }));
  const [[daemon], [obstacles]] = [daemons, blocked];
  if (daemon && obstacles) {
    if (blocked.some((one) => one.length === 0)) return;
    const found = explainObstacles(obstacles, daemon.setting);
    const message = `${stuck}, because ${daemon.id} does not run there: ${found.message}`;
    return report.find("startup-taint-stuck", found, message, found.fix, daemon.doubtful ? "warning" : "error");
  }
  const addons = listAddonNames(terraform);
  const isNamed = remover
    ? [...(addons ?? []), ...cluster.releases.map(({ chartName }) => chartName)].some((name) =>
        remover.names.test(name),
      )
    : allObjects(subject).some(({ kind, value }) => kind !== "NodePool" && JSON.stringify(value).includes(taint.key));
  if (isNamed) return;
  const hasOtherAddons = !terraform || !addons || installsObjects(terraform);
  if (hasOtherAddons || hasFailedBuild(cluster) || hasOutsideObjects(cluster) || unrendered(subject).length > 0) {
    return report.skip("startup-taint-stuck", `what removes ${taint.key} may be in a part that was not read`);
  }
  const at = set.at([set.kind === "nodePool" ? "startupTaints" : "taints"]);
  const why = remover ? `runs ${remover.agent}` : "names it";
  report.find(
    "startup-taint-stuck",
    at,
    `${stuck}, because nothing in the repository ${why}`,
    "Install what removes it, or drop the taint.",
    "warning",
  );
}

export function judgeStartupTaints(subject: Subject, layout: Layout, report: Report): void {
  for (const set of layout.sets) {
    const taints = set.startupTaints.filter(({ key, effect }) => effect !== "PreferNoSchedule" && !hasVariable(key));
    for (const taint of taints) judgeStartupTaint(set, taint, subject, layout, report);
  }
}
