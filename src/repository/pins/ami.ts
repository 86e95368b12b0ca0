import type { Slot } from "../declared/kustomize/typed";
import { readExactVersion, type PinSource } from "./pin";

export const AMI_SOURCE: PinSource = {
  type: "ami",
  repository: "https://github.com/awslabs/amazon-eks-ami",
  name: "al2023",
};

/** The release in an alias such as `al2023@v20260724`, or the reason why it cannot be bumped. */
export function readAmiRelease(family: string, release: Slot): ReturnType<typeof readExactVersion> {
  if (release.text === "latest") return "the alias follows the latest AMI";
  return family === AMI_SOURCE.name
    ? readExactVersion(release, "ami")
    : `only AL2023 releases are looked up, not ${family}`;
}
