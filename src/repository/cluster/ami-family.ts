import type { AmiFamily } from "../../model/cluster/node-set";

const FAMILIES: AmiFamily[] = ["al2023", "al2", "bottlerocket", "windows"];

/** From an AMI type (`AL2023_x86_64_NVIDIA`), or an EC2NodeClass's family or alias (`al2023@v20260724`). */
export function readAmiFamily(name: string | undefined): AmiFamily | undefined {
  return FAMILIES.find((family) => name?.toLowerCase().startsWith(family));
}

/** The device that holds images and pods. Only the image tells which that is. */
export function findDataDevice(family: AmiFamily | undefined): string | undefined {
  return family === "bottlerocket" ? "/dev/xvdb" : family?.startsWith("al2") ? "/dev/xvda" : undefined;
}
