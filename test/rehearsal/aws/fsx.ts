// FSx for Lustre. moto's file systems have no state, version or mount name, so the provider would wait for ever.
import { ACCOUNT, AwsError, listItems, type AwsClient, type AwsData } from "./client";

/** A real one is random, and this one shows whether it reaches the volume as text. */
export const MOUNT_NAME = "12345e67";

export function createFsx(moto: AwsClient) {
  const fileSystems = new Map<string, AwsData>();
  let made = 0;

  /** As AWS does, this refuses a security group in which the servers cannot reach each other. */
  async function requireLustrePort(id: string) {
    const [group] = listItems((await moto.ec2("DescribeSecurityGroups", { "GroupId.1": id })).securityGroupInfo);
    const admits = (rule: AwsData) => rule.fromPort === "988" && listItems(rule.groups).some((to) => to.groupId === id);
    if (!listItems(group.ipPermissions).some(admits)) throw new AwsError("InvalidNetworkSettings", "Port 988 is shut");
  }

  function find(id: string) {
    if (!fileSystems.has(id)) throw new AwsError("FileSystemNotFound", `${id} does not exist`);
    return fileSystems.get(id);
  }

  const actions: Record<string, (input: AwsData) => object> = {
    async CreateFileSystem(input) {
      await requireLustrePort(input.SecurityGroupIds[0]);
      const id = `fs-${String(++made).padStart(17, "0")}`;
      fileSystems.set(id, {
        ...input,
        FileSystemId: id,
        Lifecycle: "AVAILABLE",
        DNSName: `${id}.fsx.${moto.region}.amazonaws.com`,
        ResourceARN: `arn:aws:fsx:${moto.region}:${ACCOUNT}:file-system/${id}`,
        LustreConfiguration: { ...input.LustreConfiguration, MountName: MOUNT_NAME },
      });
      return { FileSystem: find(id) };
    },
    DescribeFileSystems: ({ FileSystemIds }) => ({ FileSystems: (FileSystemIds ?? [...fileSystems.keys()]).map(find) }),
    ListTagsForResource: ({ ResourceARN }) => ({ Tags: find(ResourceARN.split("/")[1]).Tags }),
    // The provider accepts a refusal at once, but waits minutes after a success.
    DeleteFileSystem: ({ FileSystemId }) => (fileSystems.delete(FileSystemId), find(FileSystemId)),
  };

  return async function answerFsx(target: string, input: AwsData) {
    const action = actions[target.split(".")[1]!];
    if (!action) throw new AwsError("UnsupportedOperation", `${target} is not emulated`);
    return action(input);
  };
}
