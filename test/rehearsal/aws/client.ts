// Enough of AWS's protocols to seed the emulator and read it back. The emulator checks no signature.
import { XMLBuilder, XMLParser } from "fast-xml-parser";

export const ACCOUNT = "111122223333";

/** Data in a shape that AWS defines. */
export type AwsData = ReturnType<typeof JSON.parse>;
export type QueryParameters = Record<string, string>;

const VERSIONS = { ec2: "2016-11-15", iam: "2010-05-08" };
const JSON_TARGETS = {
  sqs: "AmazonSQS",
  events: "AWSEvents",
  logs: "Logs_20140328",
  kms: "TrentService",
  fsx: "AWSSimbaAPIService_v20180301",
};
const LIST_TAGS = ["item", "member"];

const parser = new XMLParser({
  ignoreDeclaration: true,
  parseTagValue: false,
  isArray: (name) => LIST_TAGS.includes(name),
});

/** An error that the front answers with, under the code that AWS uses for it. */
export class AwsError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

export function parseXml(xml: string): AwsData {
  return Object.values(parser.parse(xml))[0];
}

export function buildXml(root: string, content: object): string {
  return new XMLBuilder().build({ [root]: content });
}

/** The entries of an XML list, which is absent or an empty text when it has none. */
export function listItems(list: AwsData): AwsData[] {
  return list?.item ?? list?.member ?? [];
}

/** The parameters that tag a resource as it is created. */
export function encodeTags(resourceType: string, tags: Record<string, string>): QueryParameters {
  const pairs = Object.entries(tags).flatMap(([key, value], index) => [
    [`TagSpecification.1.Tag.${index + 1}.Key`, key],
    [`TagSpecification.1.Tag.${index + 1}.Value`, value],
  ]);
  return Object.fromEntries([["TagSpecification.1.ResourceType", resourceType], ...pairs]);
}

export function createAwsClient(url: string, region: string) {
  const send = async (service: string, path: string, init: { method: string; headers?: object; body?: string }) => {
    const scope = `dummy/20260101/${region}/${service}/aws4_request`;
    const authorization = `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`;
    const response = await fetch(url + path, { ...init, headers: { ...init.headers, authorization } });
    const text = await response.text();
    if (!response.ok) throw new Error(`${service} refused ${init.body ?? path}: ${text}`);
    return text;
  };
  const query =
    (service: keyof typeof VERSIONS) =>
    async (action: string, parameters: QueryParameters = {}) => {
      const body = String(new URLSearchParams({ Action: action, Version: VERSIONS[service], ...parameters }));
      const headers = { "content-type": "application/x-www-form-urlencoded" };
      const answer = parseXml(await send(service, "/", { method: "POST", headers, body }));
      return answer[`${action}Result`] ?? answer;
    };
  return {
    region,
    ec2: query("ec2"),
    iam: query("iam"),
    async eks(path: string, body?: object): Promise<AwsData> {
      return JSON.parse(await send("eks", path, { method: body ? "POST" : "GET", body: JSON.stringify(body) }));
    },
    async call(service: keyof typeof JSON_TARGETS, action: string, body = {}): Promise<AwsData> {
      const target = `${JSON_TARGETS[service]}.${action}`;
      const headers = { "content-type": "application/x-amz-json-1.0", "x-amz-target": target };
      return JSON.parse(await send(service, "/", { method: "POST", headers, body: JSON.stringify(body) }));
    },
  };
}

export type AwsClient = ReturnType<typeof createAwsClient>;
