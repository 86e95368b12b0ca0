// The Terraform and the manifests are read as their own tools would, and must name the same things.
import { describe, expect, test } from "vitest";
import { buildCluster } from "../manifests/samples";
import { lacks } from "../support/tools";
import { CONFIGS, terraformRoots } from "./terraform-roots";

/** A quoted attribute of the first block that starts with `header`. */
function attribute(text: string, header: string, name: string) {
  const block = text.slice(text.indexOf(header));
  expect(text).toContain(header);
  return new RegExp(`^ +"?${name}"? += "(.*)"$`, "m").exec(block)?.[1];
}

describe.skipIf(lacks("kustomize"))("the names in the Terraform and in the manifests", () => {
  test.each(CONFIGS)("agree in %s", async (config) => {
    const { repo, roots } = await terraformRoots(config);
    const clusters = Object.keys(roots).filter((key) => repo.has(`terraform/${key}/karpenter.tf`));
    expect(clusters.length).toBeGreaterThan(0);
    for (const key of clusters) {
      const hcl = repo
        .paths()
        .filter((path) => path.startsWith(`terraform/${key}/`))
        .map(repo.read)
        .join("\n");
      const ofKarpenter = (name: string) => attribute(hcl, 'module "karpenter"', name);
      const objects = await buildCluster(repo, key);
      const { metadata, spec } = objects.find((one) => one.kind === "HelmRelease" && one.metadata.name === "karpenter");
      expect(metadata.namespace).toBe(ofKarpenter("namespace"));
      expect(spec.values).toMatchObject({
        settings: { clusterName: attribute(hcl, 'module "eks"', "name"), interruptionQueue: ofKarpenter("queue_name") },
        serviceAccount: { name: ofKarpenter("service_account") },
        controller: { env: [{ name: "AWS_REGION", value: attribute(hcl, 'provider "aws"', "region") }] },
      });

      const discovery = (header: string) => ({
        tags: { "karpenter.sh/discovery": attribute(hcl, header, "karpenter.sh/discovery") },
      });
      const nodeOnlySubnets = hcl.match(/^resource "aws_subnet" "\w[\w-]*"/gm) ?? [];
      const nodeClasses = objects.filter(({ kind }) => kind === "EC2NodeClass");
      expect(nodeClasses.length).toBeGreaterThan(0);
      for (const { metadata, spec } of nodeClasses) {
        const own = (type: string) => ({ name: attribute(hcl, `resource "${type}" "pool_${metadata.name}"`, "name") });
        expect(spec.role).toBe(ofKarpenter("node_iam_role_name"));
        expect(spec.securityGroupSelectorTerms).toEqual([
          discovery("node_security_group_tags"),
          ...(spec.networkInterfaces ? [own("aws_security_group")] : []),
        ]);
        if (spec.placementGroupSelector) expect(spec.placementGroupSelector).toEqual(own("aws_placement_group"));
        for (const term of spec.subnetSelectorTerms) {
          if (term.id) expect(hcl).toContain(`= "${term.id}"`);
          else expect(["private_subnet_tags", ...nodeOnlySubnets].map(discovery)).toContainEqual(term);
        }
      }
    }
  });
});
