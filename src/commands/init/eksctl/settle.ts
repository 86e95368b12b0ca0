// The import repeats none of the config's rules. It writes a config, has it judged, and traces each fault back.
import { byPosition, InputError, located, NOWHERE, type Located } from "../../../base/located";
import { parseYaml } from "../../../base/yaml";
import { CONFIG_FILE } from "../../../model/config/find";
import { parseConfig } from "../../../model/config/load";
import type { DraftSetting } from "./draft";
import { writeSettings } from "./write";
import { judgeConfig } from "../../../judge/config";

function faultsIn(text: string): Located[] {
  try {
    judgeConfig(parseConfig(CONFIG_FILE, text));
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.errors;
    throw error;
  }
}

function traced(fault: Located, from: DraftSetting["from"]): Located {
  return from ? located(from.at(), `${from.label}: ${fault.message}`, fault.fix) : { ...fault, ...NOWHERE };
}

/** A valid config's text. An optional setting that breaks a rule is left out; any other is a refusal. */
export function settled(settings: DraftSetting[]): string {
  const { text, paths } = writeSettings(settings);
  const faults = faultsIn(text);
  if (faults.length === 0) return text;
  const [document] = parseYaml(CONFIG_FILE, text);
  const places = settings
    .map((setting, index) => ({ setting, at: document?.keyAt(paths[index] ?? []) ?? NOWHERE }))
    .sort((a, b) => byPosition(a.at, b.at));
  const dropped = new Set<DraftSetting>();
  const refusals: Located[] = [];
  for (const fault of faults) {
    const above = places.filter(({ at }) => byPosition(at, fault) <= 0);
    // A fault in a whole map or list points at its key, just ahead of its first setting.
    const { setting } =
      (above.at(-1)?.at.line === fault.line ? above.at(-1) : places[above.length]) ?? above.at(-1) ?? {};
    if (setting?.optional) {
      setting.from?.leave(fault.message);
      dropped.add(setting);
    } else refusals.push(traced(fault, setting?.from));
  }
  if (refusals.length > 0) throw new InputError(refusals.sort(byPosition));
  return settled(settings.filter((setting) => !dropped.has(setting)));
}
