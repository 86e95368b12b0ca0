/**
 * A file that `generate` wants to exist.
 *
 * A version that a bump or a hand edit may change stands in `template` as a slot, so the text kept as the merge
 * base is the same before and after a bump.
 */
export interface GeneratedFile {
  path: string;
  /** With LF line ends. */
  template: string;
  /** The version for each slot in `template`, by the slot's id. */
  versions: Record<string, string>;
  /** Written only when absent; from then on it is the user's, or `flux bootstrap`'s. */
  once?: true;
}

// Private-use characters. The YAML and HCL writers escape them, so a user's text can never form a slot.
export const SLOT = /\uE000([^\uE001]*)\uE001/g;

/** Ids: `kubernetes`, `module:eks`, `module:vpc`, `app:<name>`, `git:<app>`, `ami:<pool>`. */
export function slot(id: string): string {
  return `\uE000${id}\uE001`;
}

export function fillSlots(template: string, versions: Record<string, string>): string {
  return template.replace(SLOT, (_slot, id: string) => versions[id] ?? "");
}
