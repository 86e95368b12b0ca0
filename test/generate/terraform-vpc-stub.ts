// Answers a plan's questions about an existing VPC, and passes the others to the AWS stub. Both are on loopback.
import { text } from "node:stream/consumers";
import { serve } from "../support/http-server";

export const VPC_RANGES = ["10.50.0.0/16", "100.64.0.0/16"];

const RANGES = [...VPC_RANGES.map((cidr) => [cidr, "associated"]), ["10.51.0.0/16", "disassociated"]].map(
  ([cidr, state]) =>
    `<item><cidrBlock>${cidr}</cidrBlock><cidrBlockState><state>${state}</state></cidrBlockState></item>`,
);
const ATTRIBUTES = ["enableDnsHostnames", "enableDnsSupport", "enableNetworkAddressUsageMetrics"];

export function startVpcStub(behind: string) {
  return serve(async (request, response) => {
    const body = await text(request);
    const form = new URLSearchParams(body);
    const action = form.get("Action") ?? "";
    const answer = {
      DescribeVpcs: `<vpcSet><item><vpcId>${form.get("VpcId.1")}</vpcId><cidrBlockAssociationSet>${RANGES.join("")}</cidrBlockAssociationSet></item></vpcSet>`,
      DescribeVpcAttribute: ATTRIBUTES.map((name) => `<${name}><value>true</value></${name}>`).join(""),
      DescribeRouteTables: "<routeTableSet/>",
    }[action];
    if (answer) return response.end(`<${action}Response>${answer}</${action}Response>`);
    const passed = await fetch(behind, { method: "POST", body });
    response.writeHead(passed.status).end(await passed.text());
  });
}
