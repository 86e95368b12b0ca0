// Finds the pins in a tree, looks them up and decides. It writes nothing but the download cache.
import { InputError, messageOf, refusal } from "../../base/located";
import { unique } from "../../base/data";
import { assess, type Assessment, type LookupContext } from "./assess";
import { branchStem } from "./branch";
import { createCatalog } from "./choose/catalog";
import { groupPins, type PinGroup } from "./choose/pin-groups";
import { gitHistory } from "./choose/promote";
import { adviceOn, anyMatches, checkRules, namesOf, policyFor, type Policy } from "./choose/rules";
import { findPins } from "../../repository/pins";
import type { Move } from "./move";
import { byPlace, placeOf } from "../../repository/pins/pin";
import type { Plan } from "./plan";
import { updatesOf } from "./updates";
import type { Run } from "../../model/run";
import { openRepository } from "../../repository/declared/repository";

export interface PlanOptions {
  /** The commit whose history `promote` reads. Default: the config's branch, else HEAD. */
  base?: string;
  /** Chart, module or release names; `*` matches anything. */
  only?: string[];
  /** Fills in `releases` and `links`, and gives only whole updates: all of a branch's pins, or none. */
  forPullRequests?: boolean;
}

interface Task {
  pinGroup: PinGroup;
  policy: Policy;
  names: string[];
  stem: string;
}

function failureOf(error: unknown): string {
  if (!(error instanceof InputError)) throw error;
  const fix = error.errors[0]?.fix;
  return fix ? `${messageOf(error)}. ${fix}` : messageOf(error);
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
function record(plan: Plan, { pins }: PinGroup, { moves, held, warnings, skipped }: Assessment): void {
  plan.warnings.push(...warnings);
  for (const pin of pins) {
    const place = placeOf(pin);
    const isMoved = moves.some((move) => move.pins.some((one) => byPlace(one, pin) === 0 && one.name === pin.name));
    const newer = held.filter(({ version }) => version.order.compare(pin.version.order) > 0);
    plan.held.push(...newer.map(({ version, reason }) => ({ ...place, version: version.text, reason })));
    if (skipped) plan.skipped.push({ ...place, reason: skipped });
    else if (!isMoved && newer.length === 0) plan.current.push({ ...place, version: pin.slot.text });
  }
}

const IGNORED: Assessment = { moves: [], held: [], warnings: [], skipped: "a rule in updates.rules ignores it" };

/** For pull requests, the run's tree is the head of the base branch. */
export async function planBump(run: Run, options: PlanOptions = {}): Promise<Plan> {
  const { config, remotes } = run;
  const { only = [], forPullRequests = false } = options;
  const inventory = await findPins(openRepository(run));
  const branch = config?.settings.github?.branch ?? "main";
  const setting: LookupContext = {
    config,
    inventory,
    forPullRequests,
    now: run.now.getTime(),
    history: gitHistory(run, options.base ? [options.base] : [`refs/heads/${branch}`, `origin/${branch}`, "HEAD"]),
    catalog: createCatalog({ registry: remotes.registry(), publicGitHub: remotes.publicGitHub }),
  };

  const known = new Set([...inventory.pins, ...inventory.skipped].flatMap(namesOf));
  const warnings = config ? [...config.warnings, ...checkRules(config, known)] : [];
  const tasks = groupPins(inventory.pins).map((pinGroup): Task => {
    const names = pinGroup.pins.flatMap(namesOf);
    const policy = policyFor(config?.settings.updates?.rules ?? [], names);
    return { pinGroup, names, policy, stem: branchStem(pinGroup.cluster, policy.group ?? pinGroup.name) };
  });
  const wanted = selected(tasks, options, known);
  const skipped = inventory.skipped
    .filter((skip) => only.length === 0 || anyMatches(only, namesOf(skip)))
    .map((skip) => ({ ...placeOf(skip), reason: skip.reason }));
  const plan: Plan = { config, updates: [], current: [], held: [], skipped, errors: [], warnings, undecided: [] };

  const outcomes = await Promise.all(
    [...wanted].map(async (task) => {
      const { pinGroup, policy } = task;
      return {
        ...task,
        outcome: policy.ignore === true ? IGNORED : await assess(pinGroup, policy, setting).catch(failureOf),
      };
    }),
  );
  const unsure = outcomes.filter(({ outcome }) => typeof outcome === "string" || outcome.unsure);
  const undecided = new Set([...unsure, ...tasks.filter((task) => !wanted.has(task))].map(({ stem }) => stem));
  for (const skip of inventory.skipped.filter(({ isTemporary }) => isTemporary)) {
    const { group } = policyFor(config?.settings.updates?.rules ?? [], namesOf(skip));
    undecided.add(branchStem(skip.cluster, group ?? skip.name));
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
