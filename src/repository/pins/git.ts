// The git tags that a GitRepository, a remote base or a Terraform module follows.
import { nameRepository } from "../../remote/git";
import { findSlot, findTyped, listItems, type Slot, type Typed } from "../declared/kustomize/typed";
import { isRemote } from "../flux/inputs";
import { isUnmovable, skipAs, sliceSlot, type Unmovable } from "./pin";
import type { Reading } from "./reading";
import { explainUneditable, explainUnresolved, explainUrlFault, readExactVersion, readVersionOrRange } from "./slots";
import type { SlotVersion } from "./slots";

function readGitVersion(url: string | undefined, at: Slot, read: SlotVersion | Unmovable, digest?: Slot): Reading {
  const fault = explainUrlFault(url, /^(https?|ssh):\/\//);
  const name = url && !fault ? nameRepository(url) : "git";
  if (isUnmovable(read)) return { type: "git", name, at, outcome: read };
  const { shape } = read.version;
  const source = { type: "git", repository: url ?? "", name, scheme: shape ? "tag" : "semver", shape } as const;
  return { type: "git", name, at, outcome: fault ?? { ...read, source, digest } };
}

/** A commit wins over `name`, that over `semver`, and that over a tag. A branch is no pin. */
export function readGitRef(ref: Typed | undefined, url: string | undefined): Reading | undefined {
  const [commit, name, semver, tag] = ["commit", "name", "semver", "tag"].map((key) => findSlot(ref, key));
  const named = name?.text.startsWith("refs/tags/") ? sliceSlot(name, "refs/tags/".length) : undefined;
  const slot = name ? named : (semver ?? tag);
  if (!slot) return commit && readGitVersion(url, commit, skipAs("not-a-version", "it is pinned by commit alone"));
  const read = slot === semver ? readVersionOrRange(slot, "helm") : readExactVersion(slot, "tag");
  if (!commit || isUnmovable(read)) return readGitVersion(url, slot, read);
  const overridden = slot === semver ? skipAs("not-applied", "ref.commit overrides it") : undefined;
  const fault = overridden ?? explainUnresolved("commit", commit.text) ?? explainUneditable("commit", commit);
  return readGitVersion(url, slot, fault ?? read, commit);
}

/** The repository in an address such as `git::https://host/repo.git//folder?ref=v1.0.0`, as a URL. */
function findRepositoryUrl(address: string): string {
  const url = address
    .replace(/^git::|\?.*/g, "")
    .replace(/^([\w.-]+@[\w.-]+)[:/]\/?/, "ssh://$1/")
    .replace(/^(github\.com|bitbucket\.org)[:/]/, "https://$1/");
  const [, scheme = "", rest = url] = /^(\w+:\/\/)(.*)/.exec(url) ?? [];
  // The folder follows `//` or `.git`, or else the first two steps of the path.
  const repository =
    /^.*?(?:\.git(?=\/|$)|(?=\/\/))/.exec(rest) ?? /^(?:github\.com|bitbucket\.org)\/[^/]+\/[^/]+/.exec(rest);
  return scheme + (repository?.[0] ?? rest);
}

/** Reads a module's `source` or a kustomization's remote entry. */
export function readGitAddress(address: Slot): Reading {
  const url = findRepositoryUrl(address.text);
  const ref = /(?<=[?&](?:ref|version)=)[^&]+/.exec(address.text);
  if (!ref) return readGitVersion(url, address, skipAs("unpinned", "it comes from git and names no ref"));
  const slot = sliceSlot(address, ref.index, ref.index + ref[0].length);
  return readGitVersion(url, slot, readExactVersion(slot, "tag"));
}

export const MENTIONS_REF = /[?&](ref|version)=/;

export function readRemoteBases(kustomization: Typed): Reading[] {
  return ["resources", "bases", "components"]
    .flatMap((field) => listItems(findTyped(kustomization, field)))
    .flatMap((entry) => findSlot(entry) ?? [])
    .filter(({ text }) => isRemote(text) && MENTIONS_REF.test(text))
    .map(readGitAddress);
}
