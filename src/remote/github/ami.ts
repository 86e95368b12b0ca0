import { connectPublic, everyItem, type ClientOptions } from "./client";
import { asking } from "./errors";

export const AMI_PROJECT = { owner: "awslabs", repo: "amazon-eks-ami" };

export interface AmiRelease {
  /** Such as `v20260724`. */
  version: string;
  /** The build date, which the name holds. */
  created: string;
}

/** Every release of the EKS-optimized AMI. `mirrors` may include the config's. */
export async function amiReleases(options: ClientOptions): Promise<AmiRelease[]> {
  const api = connectPublic(options);
  const tags = await asking("list the AMI releases", "contents: read", () =>
    everyItem(api.paginate.iterator(api.rest.repos.listTags, { ...AMI_PROJECT, per_page: 100 })),
  );
  return tags.flatMap(({ name }) => {
    const created = name.replace(/^v(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3T00:00:00Z");
    return created === name || Number.isNaN(Date.parse(created)) ? [] : [{ version: name, created }];
  });
}
