import { posix } from "node:path";
import { admitsVersion, widenRange } from "../../../base/ranges";
import type { Version } from "../../../base/versions";
import type { Pin, ProviderLock } from "../../../repository/pins/pin";
import { joinTerms, listTerms } from "../../../repository/terraform";
import { editSlot, LookupSkip, type Datasource, type TextEdit } from "./datasource";
import type { Publishers } from "./publishers";

function spellConstraint({ range, slot }: Pin, to: Version): string {
  return range ? (widenRange(slot.text, range, to) ?? slot.text) : to.text;
}

async function rewriteLock(
  pin: Pin,
  lock: ProviderLock,
  to: Version,
  { registry }: Publishers,
  pins: Pin[],
): Promise<TextEdit[]> {
  const { constraints, hashes, fixedTerms } = lock;
  const edits = [editSlot(pin.slot, to.text)];
  const required = pins.filter((one) => !one.lock && one.roots.includes(posix.dirname(pin.file)));
  const terms = joinTerms([...fixedTerms, ...required.flatMap((one) => listTerms(spellConstraint(one, to)))]);
  if (constraints && terms && terms !== constraints.text) edits.push(editSlot(constraints, terms));
  if (!hashes) return edits;
  const { repository: host, name } = pin.source;
  const listed = await registry.providerHashes({ host, name }, to.text, hashes.slot.text.includes("h1:"));
  return [...edits, editSlot(hashes.slot, listed.join(hashes.separator))];
}

export const PROVIDER: Datasource = {
  scope: "terraform",
  noun: "provider",
  async listVersions({ repository: host, name }, { registry }) {
    const versions = await registry.providerVersions({ host, name });
    if (!versions) throw new LookupSkip("no-source", `${host}, or its mirror, offers no provider registry`);
    return versions.map((version) => ({ version }));
  },
  listLinks({ repository, name }) {
    // The public registries publish only repositories that are named in this way.
    const isPublic = ["registry.terraform.io", "registry.opentofu.org"].includes(repository);
    return isPublic ? [`https://github.com/${name.replace("/", "/terraform-provider-")}`] : [];
  },
  listObjections: ({ lock, file }) =>
    (lock?.fixedTerms ?? []).map(
      (term) => (to) =>
        admitsVersion(term, "terraform", to) ? undefined : `a module asks for "${term}", as ${file} records`,
    ),
  listNotes({ lock, version }, to) {
    const text = "Run `terraform init` on this change first: a module from elsewhere may not accept the new major.";
    return lock?.callsRemote && version.order.major !== to.order.major ? [{ level: "step", text }] : [];
  },
  rewrite: (pin, to, publishers, pins) => pin.lock && rewriteLock(pin, pin.lock, to, publishers, pins),
};
