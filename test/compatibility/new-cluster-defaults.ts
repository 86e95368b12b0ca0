// The versions that only a new cluster or pool gets. One that runs keeps the version in its files.
import { RELEASED_COMMITS } from "../support/released";

const commits = RELEASED_COMMITS.slice(0, 1);

export const NEW_CLUSTER_DEFAULTS = [
  {
    commits,
    path: /\/(eks\.tf|cluster\.yaml)$/,
    reason: "A new cluster starts on Kubernetes 1.36, and a running one keeps its version.",
    apply: (released?: string, current?: string) =>
      current?.includes('"1.36"') ? released?.replace('"1.35"', '"1.36"') : released,
  },
  {
    commits,
    path: /\/karpenter\/config\/[^/]+\.yaml$/,
    reason: "A new pool starts on an AMI whose driver supports g7, and a running one keeps its release.",
    apply: (released?: string) => released?.replace("al2023@v20260724", "al2023@v20260917"),
  },
];

/** The first release's every-key.yaml pins images for 1.35 without naming it, and a Bottlerocket that has none. */
export const mendSample = (config: string) =>
  config
    .replace("    region: ap-northeast-1\n", '$&    kubernetesVersion: "1.35"\n')
    .replace("amiVersion: v1.52.0", "amiVersion: v1.53.0");
