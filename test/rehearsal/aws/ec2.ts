// The parts of EC2 that moto lacks, or answers too loosely for Karpenter.
import { createHash } from "node:crypto";
import { ACCOUNT, AwsError, encodeTags, listItems, type AwsClient, type AwsData, type QueryParameters } from "./client";
import { listInterfaces, readLaunchTemplate } from "./read";

export interface Reservation {
  id: string;
  type: string;
  zone: string;
  block: boolean;
}

/**
 * Zone names differ by account. The fleet example's account calls the one zone that offers hpc7g `us-east-1a`, and the
 * account that moto's offerings were recorded in calls it `us-east-1c`.
 */
const ZONE_NAMES: Record<string, string> = {
  "us-east-1a": "us-east-1b",
  "us-east-1b": "us-east-1c",
  "us-east-1c": "us-east-1a",
};

function makeId(prefix: string, seed: string) {
  return `${prefix}-${createHash("sha256").update(seed).digest("hex").slice(0, 17)}`;
}

function listValues(form: QueryParameters, pattern: RegExp) {
  return Object.keys(form).flatMap((name) => (pattern.test(name) ? form[name]! : []));
}

function decodeTags(form: QueryParameters, resourceType: string): Record<string, string> {
  const keys = Object.keys(form).filter((name) => {
    const [, specification] = /^(TagSpecification\.\d+)\.Tag\.\d+\.Key$/.exec(name) ?? [];
    return form[`${specification}.ResourceType`] === resourceType;
  });
  return Object.fromEntries(keys.map((name) => [form[name], form[name.replace(/Key$/, "Value")] ?? ""]));
}

export function createEc2(moto: AwsClient, reservations: Reservation[]) {
  const placementGroups = new Map<string, AwsData>();
  const images = new Map<string, object>();
  /** For each instance that a fleet launched, its template as it was then. Karpenter deletes unused templates. */
  const launches = new Map<string, AwsData>();
  let placementGroupsMade = 0;

  function createPlacementGroup(form: QueryParameters) {
    const groupName = form.GroupName!;
    if (placementGroups.has(groupName)) throw new AwsError("InvalidPlacementGroup.Duplicate", groupName);
    const placementGroup = {
      groupName,
      groupId: makeId("pg", String(placementGroupsMade++)),
      groupArn: `arn:aws:ec2:${moto.region}:${ACCOUNT}:placement-group/${groupName}`,
      state: "available",
      strategy: form.Strategy,
      tagSet: { item: Object.entries(decodeTags(form, "placement-group")).map(([key, value]) => ({ key, value })) },
    };
    placementGroups.set(groupName, placementGroup);
    return { placementGroup };
  }

  function findPlacementGroup(nameOrId: string) {
    const group = [...placementGroups.values()].find((one) => [one.groupName, one.groupId].includes(nameOrId));
    if (!group) throw new AwsError("InvalidPlacementGroup.Unknown", `${nameOrId} is unknown`);
    return group;
  }

  function describePlacementGroups(form: QueryParameters) {
    const wanted = listValues(form, /^Group(Name|Id)\.\d+$/).map(findPlacementGroup);
    return { placementGroupSet: { item: wanted.length > 0 ? wanted : [...placementGroups.values()] } };
  }

  function describeReservations(form: QueryParameters) {
    const wanted = listValues(form, /^CapacityReservationId\.\d+$/);
    const item = reservations
      .filter(({ id }) => wanted.includes(id))
      .map(({ id, type, zone, block }) => ({
        capacityReservationId: id,
        ownerId: ACCOUNT,
        instanceType: type,
        instancePlatform: "Linux/UNIX",
        availabilityZone: zone,
        state: "active",
        instanceMatchCriteria: "targeted",
        reservationType: block ? "capacity-block" : "default",
        totalInstanceCount: 4,
        availableInstanceCount: 4,
      }));
    return { capacityReservationSet: { item } };
  }

  /** moto's own fleets give an instance no security groups, which Karpenter would report as drift. */
  async function createFleet(form: QueryParameters) {
    const offer = (field: string) => form[`LaunchTemplateConfigs.1.Overrides.1.${field}`]!;
    const launchTemplateName = form["LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName"]!;
    const template = await readLaunchTemplate(moto, { LaunchTemplateName: launchTemplateName });
    const overrides = {
      instanceType: offer("InstanceType"),
      subnetId: offer("SubnetId"),
      availabilityZone: offer("AvailabilityZone"),
      imageId: offer("ImageId"),
    };
    const groups = listInterfaces(template)[0]?.securityGroups ?? listItems(template.securityGroupIdSet);
    const { instancesSet } = await moto.ec2("RunInstances", {
      MinCount: "1",
      MaxCount: "1",
      InstanceType: overrides.instanceType,
      SubnetId: overrides.subnetId,
      ImageId: overrides.imageId,
      ...Object.fromEntries(groups.map((id, index) => [`SecurityGroupId.${index + 1}`, id])),
      ...encodeTags("instance", decodeTags(form, "instance")),
    });
    const [{ instanceId }] = listItems(instancesSet);
    launches.set(instanceId, template);
    return {
      instanceIds: { item: [instanceId] },
      instanceType: overrides.instanceType,
      lifecycle: form["TargetCapacitySpecification.DefaultTargetCapacityType"],
      launchTemplateAndOverrides: { launchTemplateSpecification: { launchTemplateName }, overrides },
    };
  }

  const actions: Record<string, (form: QueryParameters) => object> = {
    CreatePlacementGroup: createPlacementGroup,
    DescribePlacementGroups: describePlacementGroups,
    DeletePlacementGroup: (form) => ({ return: placementGroups.delete(findPlacementGroup(form.GroupName!).groupName) }),
    DescribeCapacityReservations: describeReservations,
    // moto's invented history is slow to make, and Karpenter holds a lock on its prices while it waits.
    DescribeSpotPriceHistory() {
      throw new AwsError("UnsupportedOperation", "Karpenter keeps its built-in prices");
    },
    DescribeImages: (form) => ({
      imagesSet: { item: listValues(form, /^Filter\.\d+\.Value\.\d+$/).flatMap((id) => images.get(id) ?? []) },
    }),
    async CreateFleet(form) {
      const count = Number(form["TargetCapacitySpecification.TotalTargetCapacity"]);
      const item = await Promise.all(Array.from({ length: count }, () => createFleet(form)));
      return { fleetId: makeId("fleet", JSON.stringify(item)), fleetInstanceSet: { item } };
    },
    async DescribeInstanceTypeOfferings(form) {
      const offerings = listItems((await moto.ec2("DescribeInstanceTypeOfferings", form)).instanceTypeOfferingSet);
      const item = offerings.map((one) => ({ ...one, location: ZONE_NAMES[one.location] ?? one.location }));
      return { instanceTypeOfferingSet: { item } };
    },
  };

  return {
    actions,
    launches,
    /** Gives each of the public parameters that name an AMI an image of its own. */
    publishImage(parameter: string) {
      const imageId = makeId("ami", parameter);
      const architecture = parameter.includes("arm64") ? "arm64" : "x86_64";
      const creationDate = "2026-01-01T00:00:00.000Z";
      images.set(imageId, { imageId, name: parameter, architecture, imageState: "available", creationDate });
      return imageId;
    },
  };
}
