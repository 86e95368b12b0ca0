// Answers the few AWS calls that a plan makes, on loopback.
import { text } from "node:stream/consumers";
import { serve } from "./http-server";

export const TEMPLATE_VERSIONS = { default: 3, latest: 7 };
export const NEW_TYPE_CARDS = 4;
export const VPC_RANGES = ["10.50.0.0/16", "100.64.0.0/16"];

const RANGES = [...VPC_RANGES.map((cidr) => [cidr, "associated"]), ["10.51.0.0/16", "disassociated"]].map(
  ([cidr, state]) =>
    `<item><cidrBlock>${cidr}</cidrBlock><cidrBlockState><state>${state}</state></cidrBlockState></item>`,
);
const VPC_ATTRIBUTES = ["enableDnsHostnames", "enableDnsSupport", "enableNetworkAddressUsageMetrics"];

function queryAnswer(form: URLSearchParams, zones: string[]) {
  const template = `<launchTemplateId>${form.get("LaunchTemplateId.1") ?? form.get("LaunchTemplateId")}</launchTemplateId>`;
  const type = `<instanceType>${form.get("Filter.1.Value.1") ?? form.get("InstanceType.1")}</instanceType>`;
  return {
    GetCallerIdentity:
      "<GetCallerIdentityResult><Arn>arn:aws:iam::111122223333:user/test</Arn><Account>111122223333</Account><UserId>test</UserId></GetCallerIdentityResult>",
    DescribeInstanceTypeOfferings: `<instanceTypeOfferingSet>${zones.map((zone) => `<item>${type}<location>${zone}</location></item>`).join("")}</instanceTypeOfferingSet>`,
    DescribeInstanceTypes: `<instanceTypeSet><item>${type}<ebsInfo/><memoryInfo/><placementGroupInfo/><processorInfo/><vCpuInfo/><networkInfo><maximumNetworkCards>${NEW_TYPE_CARDS}</maximumNetworkCards></networkInfo></item></instanceTypeSet>`,
    DescribeSubnets: `<subnetSet><item><subnetId>${form.get("SubnetId.1")}</subnetId><vpcId>vpc-0123456789abcdef0</vpcId></item></subnetSet>`,
    DescribeLaunchTemplates: `<launchTemplates><item>${template}<defaultVersionNumber>${TEMPLATE_VERSIONS.default}</defaultVersionNumber><latestVersionNumber>${TEMPLATE_VERSIONS.latest}</latestVersionNumber></item></launchTemplates>`,
    DescribeLaunchTemplateVersions: `<launchTemplateVersionSet><item>${template}<versionNumber>${TEMPLATE_VERSIONS.latest}</versionNumber><launchTemplateData/></item></launchTemplateVersionSet>`,
    DescribeVpcs: `<vpcSet><item><vpcId>${form.get("VpcId.1")}</vpcId><cidrBlockAssociationSet>${RANGES.join("")}</cidrBlockAssociationSet></item></vpcSet>`,
    DescribeVpcAttribute: VPC_ATTRIBUTES.map((name) => `<${name}><value>true</value></${name}>`).join(""),
    DescribeRouteTables: "<routeTableSet/>",
  }[form.get("Action") ?? ""];
}

/** `zones` are those that offer every instance type. */
export function startAwsStub(zones: string[]) {
  return serve(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const [action, answer] = [form.get("Action"), queryAnswer(form, zones)];
    if (!answer)
      return response
        .writeHead(400)
        .end(`<Response><Errors><Error><Code>NotStubbed</Code></Error></Errors></Response>`);
    response.end(`<${action}Response>${answer}</${action}Response>`);
  });
}
