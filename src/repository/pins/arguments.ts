// The versions among the arguments of Terraform's resources and module calls.
import { posix } from "node:path";
import { unique, type KeyPath } from "../../base/data";
import { isBefore, minorOf } from "../../base/versions";
import { ociChart } from "../../remote/registry";
import { readAmiFamily } from "../cluster/ami-family";
import type { Slot } from "../declared/kustomize/typed";
import { eksCalls, knownEntries, kubernetesVersionOf, newestAllowed, textOf, truthOf, valueAt } from "../terraform";
import type { Instance, RootModule } from "../terraform";
import { readAmiRelease } from "./ami";
import { isUnmovable, skipAs, type PinSource, type PinType, type Unmovable } from "./pin";
import type { Reading } from "./reading";
import { findQuotedSlot, readExactVersion, readVersionOrRange } from "./slots";

export interface ArgumentReading extends Reading {
  /** The node group, add-on or resource. */
  user: string;
}

function readArgument(
  subject: { type: PinType; name: string; user: string },
  instance: Instance,
  path: KeyPath,
  read: (slot: Slot) => Reading["outcome"],
): ArgumentReading {
  const quoted = instance.quoted(...path);
  if (!quoted)
    return {
      ...subject,
      at: instance.at(...path),
      outcome: skipAs("variable", "the version comes from an expression"),
    };
  const slot = findQuotedSlot(quoted);
  return { ...subject, at: slot, outcome: read(slot) };
}

/** A managed node group, and the way to each of its arguments by the module's name for it. */
interface GroupCall {
  name: string;
  call: Instance;
  locate: (argument: string) => KeyPath;
  kubernetes: string | undefined;
}

const [GROUPS, DEFAULTS] = ["eks_managed_node_groups", "eks_managed_node_group_defaults"];
const RESOURCE_ARGUMENTS: Record<string, string> = {
  ami_release_version: "release_version",
  kubernetes_version: "version",
};

function listGroupCalls(root: RootModule): GroupCall[] {
  const inline = eksCalls(root).flatMap((call) =>
    knownEntries(call.get(GROUPS)).map(([name, group]): GroupCall => {
      const locate = (argument: string): KeyPath =>
        valueAt(group, argument) === undefined ? [DEFAULTS, argument] : [GROUPS, name, argument];
      return { name, call, locate, kubernetes: kubernetesVersionOf(call) };
    }),
  );
  const resources = root.instances.filter(({ type }) => type === "aws_eks_node_group");
  const apart = [...eksCalls(root, "eks-managed-node-group"), ...resources].map((call): GroupCall => {
    const locate = (argument: string): KeyPath => [
      (call.type !== "module" && RESOURCE_ARGUMENTS[argument]) || argument,
    ];
    return { name: call.name, call, locate, kubernetes: undefined };
  });
  return [...inline, ...apart];
}

function readGroupRelease({ name, call, locate, kubernetes }: GroupCall): ArgumentReading | undefined {
  const get = (argument: string): ReturnType<Instance["get"]> => call.get(...locate(argument));
  if ((get("ami_release_version") ?? "") === "") return undefined;
  const family = readAmiFamily(textOf(get("ami_type") ?? "AL2023"));
  // Version 21 of the module turned this on by default.
  const isOnByDefault = call.type === "module" && !isBefore(newestAllowed(call) ?? "0", "21");
  const followsLatest = truthOf(get("use_latest_ami_release_version") ?? isOnByDefault);
  return readArgument(
    { type: "ami", name: family ?? "ami", user: name },
    call,
    locate("ami_release_version"),
    (slot) => {
      if (followsLatest)
        return skipAs("not-applied", "the module ignores it unless use_latest_ami_release_version is false");
      if (!family) return skipAs("variable", "the group's ami_type is not known");
      const release = readAmiRelease(family, "group", slot);
      if (isUnmovable(release)) return release;
      const stated = textOf(get("kubernetes_version") ?? get("cluster_version")) ?? kubernetes;
      const minor = stated ?? (family === "al2023" ? minorOf(slot.text) : undefined);
      return { ...release, source: { ...release.source, kubernetes: minor } };
    },
  );
}

function findReleaseSource(release: Instance): PinSource | Unmovable {
  const [chart, repository] = [textOf(release.get("chart")), textOf(release.get("repository") ?? "")];
  if (chart === undefined || repository === undefined)
    return skipAs("variable", "its chart or repository comes from an expression");
  if (chart.startsWith("oci://")) return { type: "chart", ...ociChart(chart) };
  if (/^(https?|oci):\/\//.test(repository) && URL.canParse(repository))
    return { type: "chart", repository: repository.replace(/\/+$/, ""), name: chart };
  return skipAs("no-source", "it names no repository by its URL");
}

function readHelmRelease(release: Instance): ArgumentReading {
  const name = posix.basename(textOf(release.get("chart")) ?? release.name);
  const subject = { type: "chart" as const, name, user: `helm_release.${release.name}` };
  if ((release.get("version") ?? "") === "")
    return {
      ...subject,
      at: release.at("chart"),
      outcome: skipAs("unpinned", "it sets no version, so Helm takes the newest"),
    };
  return readArgument(subject, release, ["version"], (slot) => {
    const [source, version] = [findReleaseSource(release), readVersionOrRange(slot, "helm")];
    return isUnmovable(source) ? source : isUnmovable(version) ? version : { ...version, source };
  });
}

/** The module's two names for its add-ons, and that of aws-ia/eks-blueprints-addons. */
const ADDON_MAPS = ["addons", "cluster_addons", "eks_addons"];

function readAddons(root: RootModule, defaultRegion: string | undefined): ArgumentReading[] {
  const provider = root.others.find((one) => one.type === "provider" && one.name === "aws" && !one.get("alias"));
  const region = textOf(provider?.get("region")) ?? defaultRegion;
  const clusters = eksCalls(root);
  const inModules = root.instances
    .filter((call) => clusters.includes(call) || call.source?.includes("eks-blueprints-addons"))
    .flatMap((call) =>
      ADDON_MAPS.flatMap((map) =>
        knownEntries(call.get(map)).map(([key, addon]) => ({
          call,
          name: textOf(valueAt(addon, "name")) ?? key,
          path: [map, key],
        })),
      ),
    );
  const resources = root.instances
    .filter(({ type }) => type === "aws_eks_addon")
    .map((call) => ({ call, name: textOf(call.get("addon_name")), path: [] }));
  const plain = root.instances
    .filter(({ type }) => type === "aws_eks_cluster")
    .map((one) => textOf(one.get("version")));
  const [sole, other] = unique([...clusters.map(kubernetesVersionOf), ...plain]);
  return [...inModules, ...resources]
    .filter(({ call, path }) => (call.get(...path, "addon_version") ?? "") !== "")
    .map(({ call, name, path }) =>
      readArgument(
        { type: "addon", name: name ?? call.name, user: name ?? call.name },
        call,
        [...path, "addon_version"],
        (slot) => {
          const kubernetes = clusters.includes(call) ? kubernetesVersionOf(call) : other ? undefined : sole;
          if (!name || !kubernetes)
            return skipAs("variable", "the add-on's name or its cluster's Kubernetes version is not known");
          if (!region) return skipAs("variable", "the cluster's region is not known; set AWS_REGION");
          const exact = readExactVersion(slot);
          return isUnmovable(exact)
            ? exact
            : { ...exact, source: { type: "addon", repository: "eks", name, kubernetes, region } };
        },
      ),
    );
}

/** `defaultRegion` is the one that the AWS provider takes when the files name none. */
export function readArguments(root: RootModule, defaultRegion: string | undefined): ArgumentReading[] {
  return [
    ...listGroupCalls(root).flatMap((group) => readGroupRelease(group) ?? []),
    ...readAddons(root, defaultRegion),
    ...root.instances.filter(({ type }) => type === "helm_release").map(readHelmRelease),
  ];
}
