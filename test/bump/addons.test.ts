import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { reply, serve, type Served } from "../support/http-server";
import { tempRepo } from "../support/repo";
import { moduleCall, usePublisher } from "./fixtures";

const publisher = usePublisher();
let aws: Served;

const PAGES: Record<string, { versions: string[]; nextToken?: string }> = {
  "coredns 1.35 null": { versions: ["v1.12.1-eksbuild.2", "v1.12.4-eksbuild.9"], nextToken: "a+b=" },
  "coredns 1.35 a+b=": { versions: ["v1.12.4-eksbuild.10"] },
  "kube-proxy 1.35 null": { versions: ["v1.35.3-eksbuild.1"] },
};

beforeAll(async () => {
  aws = await serve((request, response) => {
    const query = new URL(request.url!, aws.url).searchParams;
    const page = PAGES[["addonName", "kubernetesVersion", "nextToken"].map((key) => String(query.get(key))).join(" ")];
    const addonVersions = page?.versions.map((addonVersion) => ({ addonVersion }));
    reply(200, { addons: [{ addonVersions }], nextToken: page?.nextToken })(request, response);
  });
});
afterAll(() => aws.close());

const terraform = (coredns: string, proxy: string, region = "eu-west-1") => `provider "aws" {
  region = "${region}"
}
${moduleCall("eks", "terraform-aws-modules/eks/aws", "21.0.0", `  kubernetes_version = "1.35"\n  addons = { coredns = { addon_version = "${coredns}" }, vpc-cni = {} }\n`)}
resource "aws_eks_addon" "proxy" {
  addon_name    = "kube-proxy"
  addon_version = "${proxy}"
}
`;
const OLD = ["v1.12.1-eksbuild.2", "v1.35.0-eksbuild.2"] as const;
const ONLY = { only: ["coredns", "kube-proxy"], write: true };
const login = () => ({
  AWS_ENDPOINT_URL: aws.url,
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_SESSION_TOKEN: "session",
});

describe("an EKS add-on", () => {
  it("moves to the newest version for its cluster's Kubernetes", async () => {
    const repo = tempRepo({ "main.tf": terraform(...OLD) });
    const { updates } = await publisher.bump(repo, { ...ONLY, env: login() });
    expect(repo.read("main.tf")).toBe(terraform("v1.12.4-eksbuild.10", "v1.35.3-eksbuild.1"));
    expect(updates[0]).toMatchObject({ branch: "gitops-init/addon-coredns-1.x", kind: "patch" });
    expect(aws.requests[0].headers).toMatchObject({
      authorization: expect.stringMatching(/Credential=dummy\/\d{8}\/eu-west-1\/eks\/aws4_request/),
      "x-amz-security-token": "session",
    });
  });

  it("is a named skip without credentials", async () => {
    const report = await publisher.bump(tempRepo({ "main.tf": terraform(...OLD) }), {
      ...ONLY,
      env: { AWS_ENDPOINT_URL: aws.url },
    });
    expect(report).toMatchObject({
      errors: [],
      skipped: [{ type: "addon", code: "needs-credentials" }, { type: "addon" }],
    });
  });

  it("sends no credential to a mirror, and refuses a region that is none", async () => {
    const mirror = await serve(reply(403));
    await publisher.bump(tempRepo({ "main.tf": terraform(...OLD) }), {
      ...ONLY,
      env: login(),
      mirrors: { [aws.host]: mirror.url },
    });
    await mirror.close();
    expect(mirror.requests).toHaveLength(2);
    expect(JSON.stringify(mirror.requests)).not.toMatch(/dummy|session/);
    const { errors } = await publisher.bump(tempRepo({ "main.tf": terraform(...OLD, "west/") }), {
      ...ONLY,
      env: login(),
    });
    expect(errors[0].message).toContain("is not an AWS region");
  });
});
