// Finds the pins in a tree, looks them up and decides. It writes nothing but the download cache.
import { findConfig } from "../config/find";
import { createRegistry, type Registry } from "../registry";
import type { Tree } from "../repo/tree";
import { InputError, messageOf, refusal } from "../report/located";
import { unique } from "../text/data";
import { assess, type Assessment, type Setting } from "./assess";
import { branchStem } from "./branch";
import { createCatalog } from "./choose/catalog";
import { cohortsOf, type Cohort } from "./choose/cohort";
import { gitHistory } from "./choose/promote";
import { adviceOn, anyMatches, checkRules, namesOf, policyFor, type Policy } from "./choose/rules";
import { findPins } from "./find";
import type { Move } from "./move";
import { byPlace, placeOf } from "./pin";
import type { Plan } from "./plan";
import { updatesOf } from "./updates";

export interface PlanOptions {
  /** The repository's folder, for git. */
  root: string;
  /** The files to read. For pull requests, `commitTree` of the base branch's head. */
  tree: Tree;
  /** The commit whose history `promote` reads. Default: the config's branch, else HEAD. */
  base?: string;
  env?: NodeJS.ProcessEnv;
  /** They win over the config's. */
  mirrors?: Record<string, string>;
  /** Chart, module or release names; `*` matches anything. */
  only?: string[];
  /** Fills in `releases` and `links`, and gives only whole updates: all of a branch's pins, or none. */
  forPullRequests?: boolean;
  /** One to share with rendering, made with the same mirrors. */
  registry?: Registry;
  now?: Date;
}

interface Task {
  cohort: Cohort;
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
function record(plan: Plan, { pins }: Cohort, { moves, held, warnings, skipped }: Assessment): void {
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

export async function planBump(options: PlanOptions): Promise<Plan> {
  const { root, tree, env = process.env, only = [], forPullRequests = false } = options;
  // The schema library takes longer to load than a small lookup takes to run.
  const config = findConfig(tree) ? (await import("../config/load")).loadConfig(tree) : undefined;
  const inventory = await findPins(tree, config);
  const mirrors = { ...config?.settings.mirrors, ...options.mirrors };
  const branch = config?.settings.github?.branch ?? "main";
  const setting: Setting = {
    config,
    inventory,
    forPullRequests,
    now: (options.now ?? new Date()).getTime(),
    history: gitHistory(root, options.base ? [options.base] : [`refs/heads/${branch}`, `origin/${branch}`, "HEAD"]),
    catalog: createCatalog({
      registry: options.registry ?? createRegistry({ mirrors, env }),
      amiReleases: async () => (await import("../github/ami")).amiReleases({ root, env, config, mirrors }),
    }),
  };

  const known = new Set([...inventory.pins, ...inventory.skipped].flatMap(namesOf));
  const warnings = config ? [...config.warnings, ...checkRules(config, known)] : [];
  const tasks = cohortsOf(inventory.pins).map((cohort): Task => {
    const names = cohort.pins.flatMap(namesOf);
    const policy = policyFor(config?.settings.updates?.rules ?? [], names);
    return { cohort, names, policy, stem: branchStem(cohort.cluster, policy.group ?? cohort.name) };
  });
  const wanted = selected(tasks, options, known);
  const skipped = inventory.skipped
    .filter((skip) => only.length === 0 || anyMatches(only, namesOf(skip)))
    .map((skip) => ({ ...placeOf(skip), reason: skip.reason }));
  const plan: Plan = { config, updates: [], current: [], held: [], skipped, errors: [], warnings, undecided: [] };

  const outcomes = await Promise.all(
    [...wanted].map(async (task) => {
      const { cohort, policy } = task;
      return {
        ...task,
        outcome: policy.ignore === true ? IGNORED : await assess(cohort, policy, setting).catch(failureOf),
      };
    }),
  );
  const unsure = outcomes.filter(({ outcome }) => typeof outcome === "string" || outcome.unsure);
  const undecided = new Set([...unsure, ...tasks.filter((task) => !wanted.has(task))].map(({ stem }) => stem));
  const moves: Move[] = [];
  for (const { cohort, stem, outcome } of outcomes) {
    if (typeof outcome === "string") {
      plan.errors.push(...cohort.pins.map((pin) => ({ ...placeOf(pin), message: outcome })));
    } else if (forPullRequests && undecided.has(stem)) {
      const reason = "another pin of its pull request could not be decided";
      const held = [...outcome.held, ...outcome.moves.map(({ to }) => ({ version: to, reason }))];
      record(plan, cohort, { ...outcome, moves: [], held });
    } else {
      record(plan, cohort, outcome);
      moves.push(...outcome.moves);
    }
  }
  for (const list of [plan.current, plan.held, plan.skipped, plan.errors]) list.sort(byPlace);
  return { ...plan, updates: updatesOf(moves, (config?.clusters.length ?? 0) > 1), undecided: unique(undecided) };
}
