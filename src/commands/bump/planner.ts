// Finds the pins in a tree, looks them up and decides. It writes nothing but the download cache.
import { InputError, messageOf, refusal } from "../../base/located";
import { unique } from "../../base/data";
import { assess, type Assessment, type LookupContext } from "./assess";
import { branchStem, nameBranch } from "./branch";
import { createCatalog } from "./choose/catalog";
import { groupPins, type PinGroup } from "./choose/pin-groups";
import { openHistory } from "./choose/promote";
import { adviceOn, anyMatches, checkRules, namesOf, policyFor, type Policy } from "./choose/rules";
import { findPins, type Inventory } from "../../repository/pins";
import type { Move } from "./move";
import { byPlace, listWithRanges, placeOf, skipAs, skipOf, type Pin, type PinType } from "../../repository/pins/pin";
import type { Plan } from "./plan";
import { updatesOf } from "./updates";
import { DEFAULT_PIN_TYPES } from "../../model/config/pin-types";
import { DownloadError } from "../../remote/registry";
import { isTerraformFile } from "../../repository/terraform";
import { LookupSkip, type UpdateKind } from "./choose/datasource";
import { openPublishers } from "./choose/publishers";
import type { Run } from "../../model/run";
import { openRepository } from "../../repository/declared/repository";

export interface PlanOptions {
  /** The commit whose history `promote` reads. Default: the config's branch, else HEAD. */
  base?: string;
  /** Chart, module or release names; `*` matches anything. */
  only?: string[];
  /** Fills in `releases` and `links`, and gives only whole updates: all of a branch's pins, or none. */
  forPullRequests?: boolean;
  /** The updates that will be applied. The edits of any other may lack what needs a program or a download. Default: all. */
  writes?: (kind: UpdateKind) => boolean;
}

interface Task {
  pinGroup: PinGroup;
  policy: Policy;
  names: string[];
  stem: string;
}

const NOTHING: Assessment = { moves: [], held: [], warnings: [] };
const IGNORED: Assessment = { ...NOTHING, skipped: skipAs("ignored", "a rule in updates.rules ignores it") };

/** Scripts rely on exit code 1 when the login for a release's chart or for a module stops working. */
const failsWithoutLogin = ({ type, range, file }: Pin): boolean =>
  !range && (type === "module" || (type === "chart" && !isTerraformFile(file)));

/** Gives a skip for what this run lacks, and else the error's message. */
function explainFailure(error: unknown, { pins }: PinGroup): Assessment | string {
  if (error instanceof LookupSkip) return { ...NOTHING, skipped: skipAs(error.code, error.message), unsure: true };
  if (!(error instanceof InputError)) throw error;
  const fix = error.errors[0]?.fix;
  const message = fix ? `${messageOf(error)}. ${fix}` : messageOf(error);
  const lacksLogin = error instanceof DownloadError && error.kind === "denied" && !pins.some(failsWithoutLogin);
  return lacksLogin ? { ...NOTHING, skipped: skipAs("needs-credentials", message), unsure: true } : message;
}

function selected(tasks: Task[], { only = [], forPullRequests }: PlanOptions, known: Set<string>): Set<Task> {
  if (only.length === 0) return new Set(tasks);
  const groups = tasks.flatMap(({ policy }) => policy.group ?? []);
  const unknown = only.find((pattern) => !anyMatches([pattern], [...known, ...groups]));
  if (unknown !== undefined) throw refusal(`--only: no pin is named "${unknown}"`, adviceOn(unknown, known));
  const named = tasks.filter(({ names, policy }) => anyMatches(only, policy.group ? [...names, policy.group] : names));
  const stems = new Set(named.map(({ stem }) => stem));
  return new Set(forPullRequests ? tasks.filter(({ stem }) => stems.has(stem)) : named);
}

/** Adds to the plan whatever is not an update. */
function record(plan: Plan, { pins }: PinGroup, { moves, held, heldDigest, warnings, skipped }: Assessment): void {
  plan.warnings.push(...warnings);
  for (const pin of pins) {
    const place = placeOf(pin);
    const isMoved = moves.some((move) => move.pins.some((one) => byPlace(one, pin) === 0 && one.name === pin.name));
    const newer = held.filter(({ version }) => version.order.compare(pin.version.order) > 0);
    if (heldDigest) newer.push(heldDigest);
    plan.held.push(...newer.map(({ version, reason }) => ({ ...place, version: version.text, reason })));
    if (skipped) plan.skipped.push({ ...place, ...skipped });
    else if (!isMoved && newer.length === 0) plan.current.push({ ...place, version: pin.slot.text });
  }
}

export function openLookup(run: Run, inventory: Inventory, options: PlanOptions): LookupContext {
  const { config } = run;
  const { forPullRequests = false, writes = () => true } = options;
  const publishers = openPublishers(run);
  return {
    config,
    inventory,
    forPullRequests,
    now: run.now.getTime(),
    history: openHistory(run, options.base),
    catalog: createCatalog(publishers),
    publishers,
    writes,
  };
}

/** For pull requests, the run's tree is the head of the base branch. */
export async function planBump(run: Run, options: PlanOptions = {}): Promise<Plan> {
  const { config } = run;
  const { only = [], forPullRequests = false } = options;
  const inventory = await findPins(openRepository(run));
  const setting = openLookup(run, inventory, options);

  const known = new Set([...inventory.pins, ...inventory.skipped].flatMap(namesOf));
  const warnings = config ? [...config.warnings, ...checkRules(config, known)] : [];
  const types: readonly PinType[] = config?.settings.updates?.types ?? DEFAULT_PIN_TYPES;
  const movable = listWithRanges(inventory);
  const tasks = groupPins(movable.filter(({ type }) => types.includes(type))).map((pinGroup): Task => {
    const names = pinGroup.pins.flatMap(namesOf);
    const policy = policyFor(config?.settings.updates?.rules ?? [], names);
    return {
      pinGroup,
      names,
      policy,
      stem: branchStem(pinGroup.cluster, policy.group ?? nameBranch(pinGroup.name, pinGroup.oldest)),
    };
  });
  const wanted = selected(tasks, options, known);
  const turnedOff = movable
    .filter(({ type }) => !types.includes(type))
    .map((pin) => skipOf(pin, skipAs("type-off", `updates.types does not list ${pin.type}`)));
  const skipped = [...inventory.skipped.filter(({ widenable }) => !widenable), ...turnedOff]
    .filter((skip) => only.length === 0 || anyMatches(only, namesOf(skip)))
    .map((skip) => ({ ...placeOf(skip), code: skip.code, reason: skip.reason }));
  const plan: Plan = { config, updates: [], current: [], held: [], skipped, errors: [], warnings, undecided: [] };

  const outcomes = await Promise.all(
    [...wanted].map(async (task) => {
      const { pinGroup, policy } = task;
      return {
        ...task,
        outcome:
          policy.ignore === true
            ? IGNORED
            : await assess(pinGroup, policy, setting).catch((error: unknown) => explainFailure(error, pinGroup)),
      };
    }),
  );
  const unsure = outcomes.filter(({ outcome }) => typeof outcome === "string" || outcome.unsure);
  const undecided = new Set([...unsure, ...tasks.filter((task) => !wanted.has(task))].map(({ stem }) => stem));
  for (const skip of inventory.skipped.filter(({ isTemporary }) => isTemporary)) {
    const { group } = policyFor(config?.settings.updates?.rules ?? [], namesOf(skip));
    undecided.add(branchStem(skip.cluster, group ?? nameBranch(skip.name, skip)));
  }
  const moves: Move[] = [];
  for (const { pinGroup, stem, outcome } of outcomes) {
    if (typeof outcome === "string") {
      plan.errors.push(...pinGroup.pins.map((pin) => ({ ...placeOf(pin), message: outcome })));
    } else if (forPullRequests && undecided.has(stem)) {
      const reason = "another pin of its pull request could not be decided";
      const held = [...outcome.held, ...outcome.moves.map(({ to }) => ({ version: to, reason }))];
      record(plan, pinGroup, { ...outcome, moves: [], held });
    } else {
      record(plan, pinGroup, outcome);
      moves.push(...outcome.moves);
    }
  }
  for (const list of [plan.current, plan.held, plan.skipped, plan.errors]) list.sort(byPlace);
  return { ...plan, updates: updatesOf(moves, (config?.clusters.length ?? 0) > 1), undecided: unique(undecided) };
}
