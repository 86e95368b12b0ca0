const MAIN_ACCOUNT = "602401143452";

/** Each region, with the account whose registry serves EKS's images there. */
const IMAGE_ACCOUNTS: Record<string, string> = {
  "af-south-1": "877085696533",
  "ap-east-1": "800184023465",
  "ap-east-2": "533267051163",
  "ap-northeast-1": MAIN_ACCOUNT,
  "ap-northeast-2": MAIN_ACCOUNT,
  "ap-northeast-3": MAIN_ACCOUNT,
  "ap-south-1": MAIN_ACCOUNT,
  "ap-south-2": "900889452093",
  "ap-southeast-1": MAIN_ACCOUNT,
  "ap-southeast-2": MAIN_ACCOUNT,
  "ap-southeast-3": "296578399912",
  "ap-southeast-4": "491585149902",
  "ap-southeast-5": "151610086707",
  "ap-southeast-6": "333609536671",
  "ap-southeast-7": "121268973566",
  "ca-central-1": MAIN_ACCOUNT,
  "ca-west-1": "761377655185",
  "cn-north-1": "918309763551",
  "cn-northwest-1": "961992271922",
  "eu-central-1": MAIN_ACCOUNT,
  "eu-central-2": "900612956339",
  "eu-north-1": MAIN_ACCOUNT,
  "eu-south-1": "590381155156",
  "eu-south-2": "455263428931",
  "eu-west-1": MAIN_ACCOUNT,
  "eu-west-2": MAIN_ACCOUNT,
  "eu-west-3": MAIN_ACCOUNT,
  "il-central-1": "066635153087",
  "me-central-1": "759879836304",
  "me-south-1": "558608220178",
  "mx-central-1": "730335286997",
  "sa-east-1": MAIN_ACCOUNT,
  "us-east-1": MAIN_ACCOUNT,
  "us-east-2": MAIN_ACCOUNT,
  "us-gov-east-1": "151742754352",
  "us-gov-west-1": "013241004608",
  "us-west-1": MAIN_ACCOUNT,
  "us-west-2": MAIN_ACCOUNT,
};

/** Regions whose first zones are not a, b and c. */
const ZONE_LETTERS: Record<string, string> = {
  "ap-northeast-1": "acd",
  "ca-central-1": "abd",
  "cn-north-1": "abd",
  "us-west-1": "ac",
};

export const REGIONS: readonly string[] = Object.keys(IMAGE_ACCOUNTS);

export function defaultZones(region: string): string[] {
  return [...(ZONE_LETTERS[region] ?? "abc")].map((letter) => region + letter);
}

/** us-west-1 gives each account two of its three zone names. */
export function zonesDifferByAccount(region: string): boolean {
  return region === "us-west-1";
}

interface Partition {
  id: string;
  /** What its regions' names have before the direction and the number. */
  prefixes: string[];
  dnsSuffix: string;
}

const PARTITIONS: Partition[] = [
  { id: "aws", prefixes: ["us", "eu", "ap", "sa", "ca", "me", "af", "il", "mx"], dnsSuffix: "amazonaws.com" },
  { id: "aws-cn", prefixes: ["cn"], dnsSuffix: "amazonaws.com.cn" },
  { id: "aws-eusc", prefixes: ["eusc-de"], dnsSuffix: "amazonaws.eu" },
  { id: "aws-iso", prefixes: ["us-iso"], dnsSuffix: "c2s.ic.gov" },
  { id: "aws-iso-b", prefixes: ["us-isob"], dnsSuffix: "sc2s.sgov.gov" },
  { id: "aws-iso-e", prefixes: ["eu-isoe"], dnsSuffix: "cloud.adc-e.uk" },
  { id: "aws-iso-f", prefixes: ["us-isof"], dnsSuffix: "csp.hci.ic.gov" },
  { id: "aws-us-gov", prefixes: ["us-gov"], dnsSuffix: "amazonaws.com" },
];

/** Undefined for a region whose name fits no partition that we know. */
export function findPartition(region: string): Partition | undefined {
  const prefix = region.replace(/-[a-z]+-\d+$/, "");
  return PARTITIONS.find(({ prefixes }) => prefixes.includes(prefix));
}

/** As in AWS's SDKs, an unknown region is taken for a commercial one. */
export function partitionOf(region: string): string {
  return findPartition(region)?.id ?? "aws";
}

/** Undefined for a region newer than the table. */
export function eksImageRegistry(region: string): string | undefined {
  const account = IMAGE_ACCOUNTS[region];
  return account && `${account}.dkr.ecr.${region}.${findPartition(region)?.dnsSuffix}`;
}

/** STS expects this audience in an OIDC token. */
export const stsAudienceOf = (region: string): string =>
  partitionOf(region) === "aws-cn" ? "sts.amazonaws.com.cn" : "sts.amazonaws.com";
