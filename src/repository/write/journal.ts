// Changes several files, or none. Every file is first written in full to a staging folder, so a full disk changes nothing. Then a
// journal is written, and each file is renamed into place; a run that finds a journal finishes those renames.
import * as fs from "node:fs";
import { dirname, join, sep } from "node:path";
import { codeOf, messageOf, refusal } from "../../base/located";
import { isRecord } from "../../base/data";
import { STATE_FOLDER } from "../../model/layout/paths";
import { targetsIn, type Targets } from "./targets";

/** Without content, the file is deleted. */
export interface JournalStep {
  path: string;
  content: Buffer | undefined;
}

/** A step, with the stamps of its target before and after. */
interface Entry {
  path: string;
  before: string;
  after: string;
}

export const STAGING = "staging-";
export const LOCK_FOLDER = `${STAGING}lock`;
const JOURNAL = "journal.json";
const ABSENT = "absent";

/** Tells one file from another, and survives a rename. A copy has another, so a journal works only where it was made. */
function stampOf(stats: fs.Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : ABSENT;
}

const statsAt = (path: string): fs.Stats | undefined => fs.lstatSync(path, { throwIfNoEntry: false });

/** Removes a folder and those above it, as far as they are empty and below `top`. */
export function removeEmptyFolders(top: string, folder: string): void {
  try {
    for (let here = folder; here.startsWith(join(top, sep)); here = dirname(here)) fs.rmdirSync(here);
  } catch {
    // It holds other files.
  }
}

const targetOf = (targets: Targets, path: string, deletes: boolean): string =>
  deletes ? targets.entry(path) : targets.file(path);

/** Throws an InputError for the first step that cannot be taken safely. */
export function locateSteps(top: string, steps: JournalStep[]): string[] {
  const targets = targetsIn(top);
  return steps.map(({ path, content }) => targetOf(targets, path, !content));
}

function stage(staging: string, { path, content }: JournalStep, target: string, index: number): Entry {
  const old = statsAt(target);
  if (!content) return { path, before: stampOf(old), after: ABSENT };
  const file = fs.openSync(join(staging, String(index)), "wx");
  try {
    fs.writeFileSync(file, content);
    if (old) fs.fchmodSync(file, old.mode);
    return { path, before: stampOf(old), after: stampOf(fs.fstatSync(file)) };
  } finally {
    fs.closeSync(file);
  }
}

function commit(top: string, staging: string, entries: Entry[], targets: string[], from: number): void {
  for (const [index, target] of targets.entries()) {
    if (index < from) continue;
    if (entries[index]?.after === ABSENT) fs.rmSync(target, { force: true });
    else fs.renameSync(join(staging, String(index)), target);
  }
  for (const [index, target] of targets.entries()) {
    if (entries[index]?.after === ABSENT) removeEmptyFolders(top, dirname(target));
  }
}

/** `targets` are those that `locateSteps` gave. */
export function writeSteps(top: string, steps: JournalStep[], targets: string[]): void {
  const home = dirname(targetsIn(top).entry(`${STATE_FOLDER}/${JOURNAL}`));
  const folders = new Set(targets.filter((_, index) => steps[index]?.content).map((target) => dirname(target)));
  let staging: string | undefined;
  let entries: Entry[];
  try {
    fs.mkdirSync(home, { recursive: true });
    const folder = (staging = fs.mkdtempSync(join(home, STAGING)));
    fs.writeFileSync(join(folder, ".gitignore"), "*\n");
    entries = steps.map((step, index) => stage(folder, step, targets[index] ?? "", index));
    for (const one of folders) {
      fs.mkdirSync(one, { recursive: true });
      fs.accessSync(one, fs.constants.W_OK);
    }
    fs.writeFileSync(join(folder, JOURNAL), JSON.stringify(entries));
  } catch (error) {
    if (!codeOf(error)) throw error;
    if (staging) fs.rmSync(staging, { recursive: true, force: true });
    for (const folder of [...folders, home]) removeEmptyFolders(top, folder);
    const fix = "No file was changed. Check that the disk has room and that you may write here, then run it again.";
    throw refusal(`the files could not be written: ${messageOf(error)}`, fix);
  }
  commit(top, staging, entries, targets, 0);
  fs.rmSync(staging, { recursive: true });
}

function readJournal(staging: string): Entry[] {
  try {
    const entries: unknown = JSON.parse(fs.readFileSync(join(staging, JOURNAL), "utf8"));
    const isEntry = (entry: unknown): entry is Entry =>
      isRecord(entry) && [entry.path, entry.before, entry.after].every((field) => typeof field === "string");
    return Array.isArray(entries) && entries.every(isEntry) ? entries : [];
  } catch {
    // The run was killed before it had changed anything.
    return [];
  }
}

/** Finishes the renames of a killed run, unless one of its files has been touched since. Returns whether it did. */
function replay(top: string, staging: string): boolean {
  const entries = readJournal(staging);
  const inside = targetsIn(top);
  let targets: string[];
  try {
    targets = entries.map(({ path, after }) => targetOf(inside, path, after === ABSENT));
  } catch {
    return false;
  }
  const stamps = targets.map((target) => stampOf(statsAt(target)));
  const from = entries.findIndex(({ after }, index) => stamps[index] !== after);
  const isPending = ({ before, after }: Entry, index: number): boolean =>
    stamps[index] === before && stampOf(statsAt(join(staging, String(index)))) === after;
  if (from < 0 || !entries.every((entry, index) => index < from || isPending(entry, index))) return false;
  commit(top, staging, entries, targets, from);
  return true;
}

/** Deals with what killed runs left behind, so the caller must hold the lock. Returns whether it finished one. */
export function finishInterrupted(top: string): boolean {
  const home = join(top, STATE_FOLDER);
  if (!statsAt(home)?.isDirectory()) return false;
  let finished = false;
  for (const entry of fs.readdirSync(home, { withFileTypes: true })) {
    if (!entry.isDirectory() || !entry.name.startsWith(STAGING) || entry.name === LOCK_FOLDER) continue;
    finished = replay(top, join(home, entry.name)) || finished;
    fs.rmSync(join(home, entry.name), { recursive: true, force: true });
  }
  return finished;
}
