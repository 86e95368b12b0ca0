import { describe, expect, test } from "vitest";
import { workTree } from "../../src/base/tree";
import { check } from "../../src/commands/check";
import { manifestsIn } from "../manifests/samples";
import { faultsIn, rendered, resolve } from "../support/config";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { configOf, generatedRepo } from "./generated-repo";

const namespaces = ["ml"];
const LUSTRE = { type: "fsx-lustre", size: 2400, zone: "us-west-2b", namespaces };
const BUCKET = { type: "s3", bucket: "acme-data", namespaces };
const ALL = { gp3: { type: "ebs", default: true }, scratch: LUSTRE, data: BUCKET };
const MOUNTPOINT = "aws-mountpoint-s3-csi-driver";

const rolesOf = (cluster: object) => resolve(configOf(cluster)).cluster.terraform.roles;
const claimsOf = (storage: object, name: string) =>
  manifestsIn(rendered(configOf({ storage }))[`kubernetes/c/storage/${name}/objects/claims.yaml`]);

describe("storage", () => {
  test("brings each driver, with a role and the controllers' tolerations", () => {
    const { terraform, apps } = resolve(configOf({ storage: ALL })).cluster;
    const controller = { tolerations: [expect.objectContaining({ key: "CriticalAddonsOnly" })] };
    expect(terraform.addons.filter(({ name }) => name.endsWith("-csi-driver"))).toMatchObject([
      { name: "aws-ebs-csi-driver", configuration: { controller }, identity: { roleName: "c-ebs-csi" } },
      { name: "aws-fsx-csi-driver", configuration: { controller }, identity: { roleName: "c-fsx-csi" } },
    ]);
    expect(apps.find(({ name }) => name === MOUNTPOINT)).toMatchObject({ values: { controller } });
  });

  test("leaves the FSx add-on of a cluster without entries as it was", () => {
    const roles = rolesOf({ addons: { "aws-fsx-csi-driver": {} } });
    expect(roles.map(({ requester }) => requester)).toEqual(["karpenter", "vpc-cni"]);
  });

  test.each([
    ["chart", {}, "association"],
    ["add-on", { addons: { [MOUNTPOINT]: {} } }, "addon"],
  ])("limits Mountpoint's %s to the buckets, and to reading where that is all", (_, more, boundBy) => {
    const storage = { data: { ...BUCKET, readOnly: true }, out: { ...BUCKET, bucket: "acme-out" } };
    const roles = rolesOf({ storage, ...more }).filter(({ requester }) => requester === MOUNTPOINT);
    expect(roles).toMatchObject([
      { boundBy, namespace: "kube-system", serviceAccount: "s3-csi-driver-sa", policies: [] },
    ]);
    expect(roles[0].statements.map(({ Action, Resource }) => `${Resource} ${Action}`)).toEqual([
      "arn:aws:s3:::acme-data s3:ListBucket",
      "arn:aws:s3:::acme-data/* s3:GetObject",
      "arn:aws:s3:::acme-out s3:ListBucket",
      "arn:aws:s3:::acme-out/* s3:GetObject,s3:AbortMultipartUpload,s3:DeleteObject,s3:PutObject",
    ]);
    expect(claimsOf(storage, "data")[0].spec.mountOptions).toContain("read-only");
  });

  test("gives each namespace a volume of its own, and a growing file system the same claim", () => {
    const [small, large] = [2400, 4800].map((size) =>
      claimsOf({ scratch: { ...LUSTRE, size, namespaces: ["a", "b"] } }, "scratch"),
    );
    const [volumeA, claimA, volumeB, claimB] = large;
    expect([claimA.spec.volumeName, claimB.spec.volumeName]).toEqual([volumeA.metadata.name, volumeB.metadata.name]);
    expect(volumeA.metadata.name).not.toBe(volumeB.metadata.name);
    expect(volumeB.spec).toMatchObject({
      claimRef: { namespace: "b", name: "scratch" },
      capacity: { storage: "4800Gi" },
    });
    expect(claimA).toEqual(small[1]);
  });

  test.each([
    [{ storage: { x: {} } }, 'needs "type"'],
    [{ storage: { x: { ...LUSTRE, size: 3600 } } }, "multiple of 2400, not 3600"],
    [{ storage: { x: { ...LUSTRE, zone: "us-west-2d" } } }, "no subnet in us-west-2d"],
    [{ storage: { x: { ...BUCKET, namespaces: [] } } }, 'needs "namespaces"'],
    [{ storage: { x: { ...BUCKET, size: 1200 } } }, "size has no effect"],
    [{ storage: { a: ALL.gp3, b: ALL.gp3 } }, "cannot both be the default"],
    [{ storage: { x: LUSTRE }, terraform: false }, "needs Terraform"],
    [{ storage: { x: BUCKET }, apps: { "storage-x": { path: "x" } } }, "already named storage-x"],
  ])("refuses %j", (cluster, message) => {
    expect(faultsIn(configOf(cluster))).toMatchObject([{ message: expect.stringContaining(message) }]);
  });

  test("needs consent for each change that loses data or a claim, and for no other", async () => {
    const repo = await generatedRepo({ storage: ALL });
    const listLosses = async (change: object) => {
      const { destroys } = await repo.generate({ storage: { ...ALL, ...change } }, { dryRun: true });
      return destroys.map(({ what }) => what).join("\n");
    };
    expect(await listLosses({ scratch: false })).toMatch(/storage_scratch" is removed.*with its data/);
    expect(await listLosses({ scratch: BUCKET })).toMatch(/storage_scratch" is removed.*with its data/);
    expect(await listLosses({ scratch: { ...LUSTRE, size: 1200 } })).toMatch(/2400 GiB to 1200 GiB.*data is lost/);
    expect(await listLosses({ scratch: { ...LUSTRE, zone: "us-west-2a" } })).toMatch(/subnet.*data is lost/);
    expect(await listLosses({ data: { ...BUCKET, bucket: "other" } })).toMatch(/PersistentVolume.*no longer mount it/);
    const harmless = {
      gp3: { type: "ebs" },
      scratch: { ...LUSTRE, size: 4800, throughput: 500, namespaces: ["ml", "more"] },
      data: { ...BUCKET, readOnly: true },
    };
    expect(await listLosses(harmless)).toBe("");

    const before = repo.snapshot();
    await repo.generate({});
    expect(repo.snapshot()).toEqual(before);
    await repo.generate({}, { allowDestroy: true });
    expect(repo.paths().filter((path) => /^(kubernetes|terraform)\/.*storage/.test(path))).toEqual([]);
  });

  test.skipIf(lacks("kustomize"))("check names what waits for the ids, and the command", async () => {
    const repo = await generatedRepo({ storage: ALL });
    const { findings, skipped } = await check(runOver(workTree(repo.dir), { offline: true }));
    expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
    expect(skipped.filter(({ name }) => name.startsWith("Kustomization/"))).toMatchObject([
      {
        name: "Kustomization/flux-system/storage-scratch",
        reason: expect.stringMatching(/waits for ConfigMap.*output -raw flux_config_maps \| kubectl apply/),
      },
    ]);
  });
});
