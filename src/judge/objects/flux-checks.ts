// What Flux's controllers refuse in their own kinds, beyond the schemas.
import { dig, mapAt, textAt } from "../../base/data";
import type { KubeObject } from "../../repository/flux/model";
import type { ValueCheck, Violation } from "../crd/violation";
import { under } from "./checks";

function* checkHelmRepository(spec: unknown): Generator<Violation> {
  const [url = "", type = "default"] = [textAt(spec, "url"), textAt(spec, "type")];
  if (url.startsWith("oci://") && type === "default")
    yield {
      path: ["url"],
      problem: "is an oci:// URL, which Flux refuses without `type: oci`",
      fix: "Add `type: oci`.",
    };
  if (/^https?:/.test(url) && type === "oci")
    yield {
      path: ["url"],
      problem: "must start with oci:// when the type is oci",
      fix: "Change the URL, or remove the type.",
    };
  if (/^https?:.*\/index\.yaml$/.test(url))
    yield { path: ["url"], problem: "ends in /index.yaml, which Flux adds by itself", fix: "Remove that part." };
}

function* checkOciRepository(spec: unknown): Generator<Violation> {
  if (/^oci:\/\/[^/]+\/[^$]*:/.test(textAt(spec, "url") ?? ""))
    yield { path: ["url"], problem: "holds a tag or a digest, which Flux refuses", fix: "Move it to spec.ref." };
}

function* checkGitRepository(spec: unknown): Generator<Violation> {
  const url = textAt(spec, "url") ?? "";
  if (/^ssh:\/\/([^@/]+@)?[^:@/[]+:(?![\d$])/.test(url))
    yield { path: ["url"], problem: "has a colon before its path", fix: "Write it as ssh://git@host/owner/name." };
}

const LONGEST_RELEASE_NAME = 53;

function* checkHelmRelease(spec: unknown): Generator<Violation> {
  if (dig(spec, "chart") && dig(spec, "chartRef"))
    yield { path: [], problem: "has both chart and chartRef", fix: "Keep one of them." };
  const name = textAt(spec, "releaseName") ?? "a";
  if (name.length <= LONGEST_RELEASE_NAME && !/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(name))
    yield { path: ["releaseName"], problem: 'must be lower-case letters, digits, "-" and "."' };
}

function* checkKustomization(spec: unknown): Generator<Violation> {
  for (const name of Object.keys(mapAt(spec, "postBuild", "substitute"))) {
    if (!/^[_a-zA-Z]\w*$/.test(name))
      yield {
        path: ["postBuild", "substitute", name],
        problem: "is no valid name for a variable",
        fix: 'Use letters, digits and "_".',
      };
  }
}

/** By kind. Each takes the object's spec. */
const FLUX_CHECKS = new Map<string, ValueCheck>([
  ["GitRepository", checkGitRepository],
  ["HelmRelease", checkHelmRelease],
  ["HelmRepository", checkHelmRepository],
  ["Kustomization", checkKustomization],
  ["OCIRepository", checkOciRepository],
]);

export const checkFluxSpec = ({ kind, value }: KubeObject): Violation[] => [
  ...under(["spec"], FLUX_CHECKS.get(kind)?.(value.spec) ?? []),
];

/** The Flux Operator adds its own kinds to those that an Alert or a Receiver may name. */
export const namesOperatorKind = ({ value }: KubeObject, { path }: Violation): boolean =>
  path.at(-1) === "kind" &&
  /^(FluxInstance|ResourceSet(InputProvider)?)$/.test(textAt(value, ...path) ?? "") &&
  /^(Alert|Receiver)$/.test(textAt(value, "kind") ?? "");
