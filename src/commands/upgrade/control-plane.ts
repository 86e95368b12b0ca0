// The control plane, and the managed node groups, which follow it in the same apply unless they are held back.
import { located } from "../../base/located";
import { unique } from "../../base/data";
import { isBefore, minorOf, newestFirst } from "../../base/versions";
import { describeNodeSet, type DescribedGroup } from "../../model/cluster/node-set";
import { findMissedRelease, type ImageFamily } from "../../model/facts/images";
import { describeImageSource, isImageFamily } from "../../repository/pins/ami";
import type { Change, TextEdit } from "../bump";
import { moveVersion, settleEdits } from "./move-version";
import { tryLookup } from "./pin-moves";
import { assumeKubernetes, withEdits, type UpgradeState } from "./state";
import type { PlannedStep, StepWork } from "./step";
import { addBlocker, lookUpIn, takeStep, type Way } from "./way";

/** Several edits that make one step, each found in the state that the one before leaves. */
interface Draft {
  state: UpgradeState;
  files: string[];
  /** Why the step cannot be written. */
  stuck: string | undefined;
}

const NOT_EDITABLE = "its version is not written in a place that belongs to this cluster alone";

function addEdits(draft: Draft, edits: TextEdit[] | undefined, obstacle: string): void {
  if (!edits) draft.stuck ??= obstacle;
  draft.state = withEdits(draft.state, edits ?? []);
  draft.files.push(...(edits ?? []).map(({ file }) => file));
}

async function finishDraft(way: Way, draft: Draft, step: PlannedStep["step"]): Promise<PlannedStep> {
  if (draft.stuck) return { step, stuck: draft.stuck };
  const { name, from, to } = step;
  const change: Change = {
    type: "kubernetes",
    kind: "minor",
    name,
    from: from ?? "",
    to: to ?? "",
    repository: "",
    users: [way.state.cluster.name],
    releases: [],
    links: [],
  };
  const edits = await settleEdits(way.state, draft.state, unique(draft.files));
  const work: StepWork = { edits, changes: [change], notes: [] };
  return { step, work };
}

const readGroup = (name: string, key: "amiVersion" | "kubernetesVersion") => async (state: UpgradeState) =>
  (await state.groups()).find((group) => group.name === name)?.[key];

function needsNewImage(amiFamily: ImageFamily, amiVersion: string, to: string): boolean {
  if (amiFamily === "al2023") return minorOf(amiVersion) !== to;
  return findMissedRelease(amiFamily, amiVersion.replace(/-.*/, ""), to) !== undefined;
}

/** A pinned release is for one minor, so it moves with its group. Returns its step, if it has one. */
async function moveGroupImage(way: Way, draft: Draft, group: DescribedGroup): Promise<PlannedStep[]> {
  const { to: minor } = way.round;
  const { name, amiFamily = "", amiVersion: from } = group;
  if (!from || !group.owned || group.followsLatestAmi === true) return [];
  if (!isImageFamily(amiFamily) || !needsNewImage(amiFamily, from, minor)) return [];
  const lookup = await lookUpIn(way);
  const source = { ...describeImageSource(amiFamily, "group"), kubernetes: minor };
  const subject = `the AMI of ${describeNodeSet(group)}`;
  const listing = await tryLookup(way, subject, lookup.catalog(source));
  const to = typeof listing === "object" ? listing.versions.toSorted(newestFirst)[0]?.text : undefined;
  const setting = ["nodeGroups", name, "amiVersion"];
  const edits =
    to &&
    (await moveVersion(draft.state, {
      setting,
      from,
      to,
      at: group.at(["amiVersion"]),
      read: readGroup(name, "amiVersion"),
    }));
  addEdits(
    draft,
    edits || undefined,
    `${subject} must move with it, and ${to ? NOT_EDITABLE : `no release for ${minor} was found`}`,
  );
  const reason = `${from} has no image for Kubernetes ${minor}`;
  return [
    { step: { type: "ami", name: subject, from, to: to ?? null, reason, appliedBy: "terraform", withPrevious: true } },
  ];
}

/** EKS cannot update such a group while it has nodes, and finds that out only after the control plane has moved. */
function stopCapacityBlock(way: Way, group: DescribedGroup): void {
  if (group.capacityType !== "capacity-block") return;
  const name = describeNodeSet(group);
  const key = (["desiredSize", "minSize"] as const).find((size) => (group[size] ?? 0) > 0);
  if (key) {
    const fix = "When its jobs are done, resize it to zero in EKS, and set its minSize and desiredSize to 0.";
    addBlocker(
      way,
      "capacity-block-running",
      located(group.at([key]), `${name} is in a capacity block, and is not at zero`, fix),
    );
    return;
  }
  const reason =
    "see that it has no node in EKS: the files do not show a group's present size, and its update fails otherwise";
  takeStep(way, { step: { type: "manual", name, from: null, to: null, reason, appliedBy: "hand" } });
}

function describeGroupStep(group: DescribedGroup, to: string, reason: string): PlannedStep["step"] {
  const from = group.kubernetesVersion ?? null;
  return {
    type: "kubernetes",
    name: describeNodeSet(group),
    from,
    to,
    reason,
    appliedBy: group.owned ? "terraform" : "hand",
  };
}

export async function moveControlPlane(way: Way): Promise<void> {
  const { from, to } = way.round;
  const before = way.state;
  const draft: Draft = { state: before, files: [], stuck: undefined };
  const written = await before.cluster.kubernetes();
  const read = async ({ cluster }: UpgradeState): Promise<string | undefined> => (await cluster.kubernetes())?.value;
  const isAssumed = before.run.assumedKubernetes !== undefined;
  const edits =
    written && !isAssumed
      ? await moveVersion(before, { setting: ["kubernetesVersion"], from, to, at: written.at, read })
      : undefined;
  addEdits(draft, edits, isAssumed ? "an earlier round is yours to write" : NOT_EDITABLE);

  const moved = await draft.state.groups();
  const followers = (await before.groups()).filter(({ name, kubernetesVersion }) =>
    edits ? moved.some((group) => group.name === name && group.kubernetesVersion === to) : kubernetesVersion === from,
  );
  const following: PlannedStep[] = [];
  for (const group of followers) {
    stopCapacityBlock(way, group);
    const reason = group.owned
      ? "it follows the control plane, and EKS replaces its nodes"
      : "it was created elsewhere, so upgrade it there";
    following.push(
      { step: { ...describeGroupStep(group, to, reason), withPrevious: true } },
      ...(await moveGroupImage(way, draft, group)),
    );
  }

  const isOurs =
    before.cluster.config?.settings.terraform !== false && (await before.cluster.terraform()).candidates.length > 0;
  const reason = isOurs
    ? "EKS moves one minor version at a time; add-ons without a pinned version follow in the same apply"
    : "no Terraform here builds it, so upgrade it with the tool that did, and then merge this";
  const step = {
    type: "kubernetes",
    name: "control plane",
    from,
    to,
    reason,
    appliedBy: isOurs ? "terraform" : "hand",
  } as const;
  takeStep(way, await finishDraft(way, draft, step));
  if (draft.stuck) way.state = assumeKubernetes(way.state, to);
  for (const one of following) takeStep(way, one);
}

/** A group that is held back moves once, at the end of the way, since each move replaces its nodes. */
export async function moveHeldGroups(way: Way, isOnlyWork: boolean): Promise<void> {
  const { to } = way.round;
  if (way.state.run.assumedKubernetes !== undefined) return;
  for (const { name } of await way.state.groups()) {
    const group = (await way.state.groups()).find((one) => one.name === name);
    const from = group?.kubernetesVersion;
    if (!group || !from || !isBefore(from, to)) continue;
    // While the control plane has steps left, a running block is no reason to stop them.
    if (isOnlyWork) stopCapacityBlock(way, group);
    const draft: Draft = { state: way.state, files: [], stuck: undefined };
    const setting = ["nodeGroups", name, "kubernetesVersion"];
    const read = readGroup(name, "kubernetesVersion");
    addEdits(
      draft,
      await moveVersion(way.state, { setting, from, to, at: group.at(["kubernetesVersion"]), read }),
      NOT_EDITABLE,
    );
    const images = await moveGroupImage(way, draft, group);
    const reason = "it is held behind the control plane, and EKS replaces its nodes when it moves";
    takeStep(way, await finishDraft(way, draft, describeGroupStep(group, to, reason)));
    for (const one of images) takeStep(way, one);
  }
}
