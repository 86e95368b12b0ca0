// Images and disks, in the forms that only the files can give them.
import { dig, listAt, textAt } from "../../base/data";
import type { Position } from "../../base/located";
import { isBefore } from "../../base/versions";
import { findListedHardware } from "../../model/cluster/hardware";
import { hasVariable } from "../../model/cluster/label-match";
import {
  describeNodeSet,
  type AmiFamily,
  type DescribedCluster,
  type DescribedNodeSet,
} from "../../model/cluster/node-set";
import { LAST_AL2_KUBERNETES, PRESET_DISK_GIB } from "../../model/facts/images";
import { findDataDevice, readAmiFamily } from "../../repository/cluster/ami-family";
import type { NodeClass } from "../../repository/cluster/node-classes";
import { listItems, STARTUP_INPUTS } from "../../repository/cluster/terraform-group";
import { listWrittenGroups } from "../../repository/cluster/terraform-groups";
import { isVersion21, isWhole, readSwitch } from "../../repository/cluster/terraform-module";
import { numberOf, textOf, valueAt } from "../../repository/terraform";
import { listNamedTypes } from "../cluster/named-types";
import { judgeImageFit, refuseAl2 } from "../cluster/set-image";
import { bindRule, type Verdict } from "../cluster/verdict";
import { judgeClassInterfaces } from "./efa";
import type { Site } from "./site";

const say = bindRule("node-ami");

interface Disks {
  /** Undefined for a value that is unknown. A size that is left out is 0. */
  mappings: { device: string | undefined; size: number | undefined }[];
  /** Images may go to the instance's own disks. */
  mayUseLocal: boolean;
  at: Position;
}

function* judgeDisks(set: DescribedNodeSet, { mappings, mayUseLocal, at }: Disks): Generator<Verdict> {
  const data = findDataDevice(set.amiFamily);
  if (!data || mayUseLocal || mappings.some(({ device }) => device === undefined || device === data)) return;
  const warn = bindRule("node-volume");
  const other = mappings.find(({ size = 0 }) => size > PRESET_DISK_GIB);
  if (other) {
    const message = `${set.amiFamily} keeps images and pods on ${data}, which stays at ${PRESET_DISK_GIB} GiB, and not on ${other.device}`;
    yield warn("doubt", at, message, `Give the size to ${data}.`);
  } else if (findListedHardware(listNamedTypes(set)).accelerator) {
    const message = `${describeNodeSet(set)} has a disk of ${PRESET_DISK_GIB} GiB, which one image for its accelerator can fill`;
    yield warn("doubt", at, message, `Map a volume of 100 GiB or more to ${data}.`);
  }
}

export function* judgeGroupImages({ terraform, eks, groups, cluster }: Site): Generator<Verdict> {
  for (const group of isWhole(eks) ? groups : []) {
    const set = cluster.nodeGroups.find(({ name }) => name === group.key);
    const mappings = listItems(group.get("block_device_mappings"));
    const isOurs = readSwitch(group, "use_custom_launch_template", true) && group.get("disk_size") === undefined;
    if (!set || set.launchTemplate || !mappings || !isOurs) continue;
    yield* judgeDisks(set, {
      mappings: mappings.map(([, one]) => ({
        device: textOf(valueAt(one, "device_name")),
        size: numberOf(valueAt(one, "ebs", "volume_size") ?? 0),
      })),
      mayUseLocal: STARTUP_INPUTS.some((name) => mayMountDisks(JSON.stringify(group.get(name) ?? ""))),
      at: group.at("block_device_mappings"),
    });
  }
  for (const group of listWrittenGroups(terraform, "self_managed_node_groups")) {
    const image = textOf(group.get("ami_type") ?? (isVersion21(group) || group.get("platform") ? "" : "AL2_x86_64"));
    const isPinned = ["ami_id", "kubernetes_version", "cluster_version"].some((name) => group.get(name) !== undefined);
    if (readAmiFamily(image) !== "al2" || isPinned) continue;
    yield* refuseAl2(`node group "${group.key}"`, cluster.kubernetesVersion, group.at("ami_type"));
  }
}

const mayMountDisks = (script: string): boolean => /raid|local.?(disks|storage)|mount|ephemeral|file\(/i.test(script);

/** EKS's own names and parameters for its images. */
const IMAGE_NAMES: [RegExp, AmiFamily][] = [
  [/^amazon-eks-node-al2023-|\/amazon-linux-2023\//, "al2023"],
  [/^amazon-eks-(gpu-|arm64-)?node-1\.|\/amazon-linux-2(-gpu|-arm64)?\//, "al2"],
  [/^bottlerocket-aws-k8s-|^\/aws\/service\/bottlerocket\//, "bottlerocket"],
];

function* judgeTerms({ name, spec, at }: NodeClass, kubernetes: string | undefined): Generator<Verdict> {
  const written = textAt(spec, "amiFamily");
  const family = readAmiFamily(written);
  for (const [index, term] of listAt(spec, "amiSelectorTerms").entries()) {
    const alias = textAt(term, "alias");
    const image = alias ?? textAt(term, "name") ?? textAt(term, "ssmParameter") ?? "";
    const itsFamily = alias ? readAmiFamily(alias) : IMAGE_NAMES.find(([pattern]) => pattern.test(image))?.[1];
    const minor = alias ? undefined : /[-/](1\.\d\d)[-/]/.exec(image)?.[1];
    const place = (): Position => at("amiSelectorTerms", index);
    if (family && itsFamily && family !== itsFamily) {
      const message = `EC2NodeClass/${name} has the amiFamily ${written}, but ${image} is an image of ${itsFamily}, which starts with other user data`;
      yield {
        ...say("failure", at("amiFamily"), message, "Make the two agree."),
        fields: { pool: name, names: ["amiFamily"] },
      };
    } else if (alias && itsFamily === "al2") {
      yield* refuseAl2(`EC2NodeClass/${name}`, kubernetes, place());
    } else if (itsFamily && minor && kubernetes && isBefore(kubernetes, minor)) {
      yield say(
        "defect",
        place(),
        `${image} is for Kubernetes ${minor}, ahead of the control plane's ${kubernetes}`,
        `Use a ${kubernetes} image.`,
      );
    } else if (itsFamily === "al2" && minor && isBefore(LAST_AL2_KUBERNETES, minor)) {
      yield* refuseAl2(`EC2NodeClass/${name}`, minor, place());
    }
  }
  const userData = textAt(spec, "userData") ?? "";
  const runs = readAmiFamily(textAt(spec, "amiSelectorTerms", 0, "alias") ?? written);
  if (runs === "al2023" && /^[^#\n]*\/etc\/eks\/bootstrap\.sh/m.test(userData)) {
    yield say(
      "doubt",
      at("userData"),
      "userData names /etc/eks/bootstrap.sh, which does not work on AL2023",
      "Give its settings as a NodeConfig.",
    );
  } else if (runs === "bottlerocket" && /^\s*(#!|MIME-Version|apiVersion:)/.test(userData)) {
    yield say(
      "failure",
      at("userData"),
      "Bottlerocket has no shell to run commands in, and takes only TOML",
      "Write settings, or use AL2023.",
    );
  }
}

/** The name of the one AL2023 image that a class selects, if it tells the processor and the drivers. */
function findOnlyImage({ spec }: NodeClass): string | undefined {
  const [term, ...others] = listAt(spec, "amiSelectorTerms");
  const image = textAt(term, "name") ?? textAt(term, "ssmParameter") ?? "";
  const isTold = /(amazon-eks-node-al2023-|\/amazon-linux-2023\/)(x86_64|arm64)[-/](standard|nvidia|neuron)/.test(
    image,
  );
  return isTold && others.length === 0 ? image : undefined;
}

/** These need no Terraform. */
export function* judgeNodeClasses(
  { nodePools, kubernetesVersion, installsDrivers = false }: DescribedCluster,
  classes: NodeClass[],
): Generator<Verdict> {
  for (const nodeClass of classes) {
    const { name, spec, at } = nodeClass;
    yield* judgeTerms(nodeClass, kubernetesVersion);
    const mappings = listAt(spec, "blockDeviceMappings").map((one) => {
      const device = textAt(one, "deviceName");
      const size = Number(/^(\d+)Gi?$/.exec(textAt(one, "ebs", "volumeSize") ?? "")?.[1] ?? 0);
      return { device: device && !hasVariable(device) ? device : undefined, size };
    });
    const mayUseLocal = dig(spec, "instanceStorePolicy") !== undefined || mayMountDisks(textAt(spec, "userData") ?? "");
    // Only an alias tells the size of the image's disk, and a class without subnets is a part of one.
    const isKnown = textAt(spec, "amiSelectorTerms", 0, "alias") && dig(spec, "subnetSelectorTerms");
    const image = findOnlyImage(nodeClass);
    for (const pool of nodePools.filter((one) => one.usesAwsKarpenter && one.nodeClass === name)) {
      yield* judgeClassInterfaces(pool, nodeClass);
      if (image) yield* judgeImageFit(pool, image, installsDrivers || dig(spec, "userData") !== undefined);
      if (isKnown) yield* judgeDisks(pool, { mappings, mayUseLocal, at: at("blockDeviceMappings") });
    }
  }
}
