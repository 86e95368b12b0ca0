import { isDataMap } from "../../../base/data";
import type { Field } from "./field";

export interface ImportedTaint {
  /** `key=value:Effect`. */
  text: string;
  from: Field;
}

const spelt = (key: string, value: string | undefined, effect: string): string =>
  `${key}${value ? `=${value}` : ""}:${effect}`;

/** `key: value:Effect`, or `key: Effect`. */
function fromEntry(entry: Field): ImportedTaint {
  const [, value, effect = ""] = /^(?:(.*):)?(.*)$/s.exec(entry.text() ?? "") ?? [];
  return { text: spelt(entry.key, value, effect), from: entry };
}

function fromItem(item: Field): ImportedTaint {
  if (!isDataMap(item.value)) return { text: item.text() ?? "", from: item };
  const [key, value, effect] = [item.get("key"), item.get("value"), item.get("effect")];
  for (const needed of [key, effect]) {
    if (!needed.text())
      throw item.refusal(`has no ${needed.key}`, "A taint needs a key, and an effect such as NoSchedule.");
  }
  value.take();
  effect.take();
  return { text: spelt(key.text() ?? "", value.text(), effect.text() ?? ""), from: key };
}

/** eksctl takes a list of `{key, value, effect}`, or a map. */
export function taintsOf(field: Field): ImportedTaint[] {
  return isDataMap(field.value) ? field.entries().map(fromEntry) : field.items().map(fromItem);
}

export const admitsEveryPod = (taints: ImportedTaint[]): boolean =>
  taints.every(({ text }) => /:prefer_?no_?schedule$/i.test(text));
