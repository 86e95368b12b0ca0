import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { generateSample, manifestsIn, type Manifest } from "../manifests/samples";
import { eventually } from "../support/kube";
import type { Repo } from "../support/repo";
import { MOUNT_NAME } from "./aws/fsx";
import { listEfaInterfaces } from "./aws/read";
import { PATIENCE_MS } from "./daemon";
import { NODE_CLAIMS } from "./karpenter";
import { findLaunchTemplate } from "./machines";
import { bringUp, createCleanUp, type Rehearsal } from "./rehearsal";
import { lacksRehearsal, SCENARIO_MS } from "./settings";

const CLUSTERS = [
  { key: "dev", type: "g6e.12xlarge", efa: 1 },
  { key: "prod", type: "p5en.48xlarge", efa: 16 },
];

describe.skipIf(lacksRehearsal()).each(CLUSTERS)("the training platform's $key", { timeout: SCENARIO_MS }, (wanted) => {
  const cleanUp = createCleanUp();
  let repo: Repo;
  let rehearsal: Rehearsal;
  beforeAll(async () => {
    repo = await generateSample("training-platform.yaml");
    rehearsal = await bringUp(`training ${wanted.key}`, repo, wanted.key, cleanUp.defer);
  }, SCENARIO_MS);
  afterAll(cleanUp.run);

  test("binds its claims, and the Lustre volume has the ids of the file system that Terraform made", async () => {
    const { kube, aws } = rehearsal;
    const claims: Manifest[] = (await kube.get("persistentvolumeclaims", "--namespace=training")).items;
    expect(claims.map(({ metadata, status }) => `${metadata.name} ${status.phase}`)).toEqual([
      "datasets Bound",
      "scratch Bound",
    ]);
    const [{ FileSystemId, DNSName }] = (await aws.call("fsx", "DescribeFileSystems")).FileSystems;
    expect((await kube.get("persistentvolume", claims[1].spec.volumeName)).spec.csi).toEqual({
      driver: "fsx.csi.aws.com",
      volumeHandle: FileSystemId,
      volumeAttributes: { dnsname: DNSName, mountname: MOUNT_NAME },
    });
    expect((await kube.get("localqueue", "training", "--namespace=training")).spec.clusterQueue).toBe("training");
  });

  test("has no GPU node until the NCCL test's workers get one each", async () => {
    const { kube, api, aws, karpenter } = rehearsal;
    const listClaims = (): Promise<Manifest[]> => api.list(`${NODE_CLAIMS}?labelSelector=nvidia.com/gpu.present=true`);
    expect(await listClaims()).toEqual([]);

    // The MPI operator does not run here, so the pods are made from its template. The stand-in would end a pod that
    // never restarts, which is why they do not get the job's restart policy.
    const [job] = manifestsIn(repo.read(`kubernetes/${wanted.key}/tests/nccl-pool-train.yaml`));
    const createPods = async (role: string) => {
      const { replicas, template } = job.spec.mpiReplicaSpecs[role];
      const names = Array.from({ length: replicas }, (_, index) => `${role.toLowerCase()}-${index}`);
      const describePod = (name: string) => ({ ...template, metadata: { ...template.metadata, name } });
      await kube.apply(names.map((name) => ({ apiVersion: "v1", kind: "Pod", ...describePod(name) })));
      const listNodes = async () => {
        await karpenter.registerNodes();
        const pods = await Promise.all(names.map((name) => api.get(`/api/v1/namespaces/default/pods/${name}`)));
        if (pods.every(({ spec }) => spec.nodeName)) return pods.map(({ spec }) => spec.nodeName as string);
        throw new Error(karpenter.findRefusal(names[0]!) ?? "A pod has no node yet");
      };
      return eventually(`nodes for ${names.join(" and ")}`, listNodes, PATIENCE_MS);
    };
    const workers = await createPods("Worker");
    const [launcher] = await createPods("Launcher");

    const claims = await listClaims();
    expect(claims.map(({ metadata }) => metadata.name).sort()).toEqual(workers.toSorted());
    expect(claims).toHaveLength(2);
    expect(workers).toContain(launcher);
    for (const claim of claims) {
      const { labels } = claim.metadata;
      expect(labels["node.kubernetes.io/instance-type"]).toBe(wanted.type);
      expect(listEfaInterfaces(findLaunchTemplate(aws, claim))).toHaveLength(wanted.efa);
      const flavor = await kube.get("resourceflavor", "pool-train");
      expect(labels, "the queue's flavor selects these nodes").toMatchObject(flavor.spec.nodeLabels);
    }
  });
});
