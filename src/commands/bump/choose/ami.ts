import { minorOf } from "../../../base/versions";
import { findLastRelease } from "../../../model/facts/images";
import { isGroupRelease, isImageFamily } from "../../../repository/pins/ami";
import { LookupSkip, type Datasource } from "./datasource";

const POOL_EFFECT =
  "This replaces nodes: Karpenter marks every node of these classes as drifted, and rolls them as fast as each pool's disruption budgets allow.";
const GROUP_EFFECT =
  "Applying this replaces nodes: EKS drains every node of these groups, and stops when a pod cannot be evicted.";

export const AMI: Datasource = {
  scope: "ami",
  noun: "AMI",
  async listVersions(source, { projects }) {
    const user = isGroupRelease({ source }) ? "group" : "pool";
    if (source.name === "bottlerocket") return (await projects.listBottlerocketReleases())[user];
    if (user === "pool") return projects.listAl2023Releases();
    const releases = (await projects.listAl2023GroupReleases()).filter(
      ({ version }) => minorOf(version) === source.kubernetes,
    );
    if (releases.length > 0) return releases;
    throw new LookupSkip("no-source", `no recent AL2023 release lists an image for Kubernetes ${source.kubernetes}`);
  },
  listLinks: ({ repository }) => [repository],
  listObjections({ source: { name, scheme, kubernetes: own } }, kubernetes) {
    // Such a release is listed only where it has an image for the group's minor.
    if (!isImageFamily(name) || scheme === "kubelet-date") return [];
    return (own ? [own] : kubernetes).map((minor) => ({ text }) => {
      const last = findLastRelease(name, text, minor);
      return last && `no release after ${last} is known to have an image for Kubernetes ${minor}`;
    });
  },
  listNotes: (pin) => [{ level: "risk", text: isGroupRelease(pin) ? GROUP_EFFECT : POOL_EFFECT }],
  ownKind: "ami",
  hasOptionalV: true,
};
