// A call of the EKS module or of one of its submodules, read under the names that version 21 has for its inputs.
import type { KeyPath } from "../../base/data";
import type { Position, Sourced } from "../../base/located";
import { memoizeWeakly } from "../../base/once";
import { isBefore } from "../../base/versions";
import { all, type Truth } from "../../model/cluster/truth";
import { findOlderName } from "../../model/facts/eks-module";
import { clusterNameOf, eksCalls, eksModuleOf, isUnknown, knownEntries, newestAllowed } from "../terraform";
import { textOf, truthOf, type ClusterTerraform, type Instance, type Value } from "../terraform";

export interface Inputs {
  /** Undefined when it is unset. */
  get: (name: string, ...path: KeyPath) => Value | undefined;
  at: (...path: KeyPath) => Position;
}

export interface ModuleInputs extends Inputs {
  call: Instance;
  /** The version that it runs, as far as its constraint and its input names tell. */
  version: string;
}

/** Where a call admits any version, its input names tell which one it was written for. */
function inferVersion(call: Instance): string {
  const newest = newestAllowed(call);
  if (newest !== undefined && isBefore(newest, "1000")) return newest;
  const older =
    eksModuleOf(call.source) === "eks" ? /^cluster_(name|version)$/ : /^(cluster_version|(enable_)?irsa.*)$/;
  return call.argumentNames.some((name) => older.test(name)) ? "20.99999" : "99999";
}

export const openModule = memoizeWeakly((call: Instance): ModuleInputs => {
  const spell = (name: string): string => {
    const older = eksModuleOf(call.source) === "eks" && !call.argumentNames.includes(name) && findOlderName(name);
    return older && call.argumentNames.includes(older) ? older : name;
  };
  return {
    call,
    version: inferVersion(call),
    get: (name, ...path) => call.get(spell(name), ...path),
    at: (name, ...path) => (name === undefined ? call.at() : call.at(spell(String(name)), ...path)),
  };
});

export const isVersion21 = ({ version }: Pick<ModuleInputs, "version">): boolean => !isBefore(version, "21");

/** A switch's position, with the module's default for it. */
export const readSwitch = ({ get }: Pick<Inputs, "get">, name: string, preset: boolean): Truth =>
  truthOf(get(name) ?? preset);

/** Whether an input holds something. An unknown one counts only where its form shows that it is not null. */
export function isGiven(value: Value | undefined): boolean {
  if (isUnknown(value))
    return /^(module\.|data\.|aws_|<<|(template|templatefile|file|\w+encode)\()/.test(value.formula);
  const isEmpty = typeof value === "object" && value !== null && Object.keys(value).length === 0;
  return value !== undefined && value !== null && value !== "" && value !== false && !isEmpty;
}

/** The module has taken both maps and lists for most collections. Only the items that are certain are listed. */
export function listKnownItems(value: Value | undefined): [key: string | number, item: Value][] {
  const items: [string | number, Value][] = Array.isArray(value) ? [...value.entries()] : knownEntries(value);
  return items.filter(([, item]) => item !== null);
}

export function readText({ get, at }: Inputs, name: string, ...path: KeyPath): Sourced<string> | undefined {
  const value = textOf(get(name, ...path));
  return value === undefined ? undefined : { value, at: at(name, ...path) };
}

/** The known texts in a list or a map. */
export function readTexts(inputs: Inputs, name: string, ...path: KeyPath): Sourced<string>[] {
  return listKnownItems(inputs.get(name, ...path)).flatMap(([key]) => readText(inputs, name, ...path, key) ?? []);
}

/** A call without subnets cannot be applied as it stands, so what it leaves out proves nothing. */
export const isWhole = (eks: Inputs): boolean => eks.get("subnet_ids") !== undefined;

/** Whether a block that names a cluster, as an access entry does, is there and names this one. */
export function belongsTo({ root, eks }: ClusterTerraform, block: Instance, ...path: KeyPath): Truth {
  const [own, named] = [clusterNameOf(eks), textOf(block.get(...path, "cluster_name"))];
  const isSame = own !== undefined && named !== undefined ? own === named : eksCalls(root).length === 1 || undefined;
  return all([isSame, block.certain || undefined]);
}

export const listResources = ({ root }: Pick<ClusterTerraform, "root">, type: string): Instance[] =>
  root.instances.filter((one) => one.type === type);

export function listKarpenterModules(terraform: ClusterTerraform): ModuleInputs[] {
  return eksCalls(terraform.root, "karpenter")
    .filter((call) => belongsTo(terraform, call))
    .map(openModule);
}

/** Which of several providers a module gets is not followed, so they must agree unless the call takes the default. */
export function readRegion({ root, eks }: ClusterTerraform): string | undefined {
  if (eks.get("region") !== undefined) return textOf(eks.get("region"));
  const providers = root.others.filter(({ type, name }) => type === "provider" && name === "aws");
  const takesDefault = !eks.caller && !eks.argumentNames.includes("providers");
  const [first, ...others] = providers
    .filter((provider) => !takesDefault || provider.get("alias") === undefined)
    .map((provider) => textOf(provider.get("region")));
  const hasDefault = providers.some((provider) => provider.get("alias") === undefined);
  return hasDefault && others.every((region) => region === first) ? first || undefined : undefined;
}

export function usesAutoMode(eks: Inputs): boolean {
  return (eks.get("compute_config", "enabled") ?? false) !== false;
}
