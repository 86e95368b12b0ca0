import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { builtInApps } from "../../src/model/apps/catalog";
import { faultsIn, oneCluster, rendered, resolve } from "../support/config";
import { folderAt, tempRepo } from "../support/repo";
import { chart, configOf, withGenerate } from "./generated-repo";

const APPS = "kubernetes/c/apps";
const ECR = "oci://111122223333.dkr.ecr.eu-west-1.amazonaws.com/charts";
const GIT = { url: "https://git.example.com/acme/shop", tag: "v1.0.0", path: "deploy" };
const READS = { actions: ["s3:GetObject"], resources: ["arn:aws:s3:::models/*"] };

const findApp = (name: string, cluster: object) =>
  resolve(configOf(cluster)).cluster.apps.find((app) => app.name === name);
const findRole = (label: string, cluster: object) =>
  resolve(configOf(cluster)).cluster.terraform.roles.find((role) => role.label === label);

describe("a built-in app", () => {
  const later = [...builtInApps()].filter(([, { allowsMirror }]) => !allowsMirror);

  test.each(later)("gives nothing to a namesake with its own repository: %s", (name, { repository }) => {
    const own = { repository: repository ?? "https://charts.example.com", chart: "mine", version: "0.1.0" };
    const linesOf = (app: string) =>
      Object.entries(rendered(configOf({ apps: { [app]: own } })))
        .filter(([path]) => /\.(tf|yaml)$/.test(path))
        .flatMap(([path, text]) => text.split("\n").map((line) => `${path}: ${line}`));
    const stranger = linesOf("stranger").map((line) => line.replaceAll("stranger", name));
    expect(linesOf(name).sort()).toEqual(stranger.sort());
  });

  test("does not rename the HelmRepository of those who had its URL", () => {
    const mine = { repository: "oci://registry.k8s.io/kueue/charts", version: "0.13.0" };
    expect(findApp("mine", { apps: { mine } })).toMatchObject({ source: "registry-k8s-io-kueue-charts" });
  });

  test("that every cluster gets may come from a mirror, with its follower", () => {
    const apps = { karpenter: { repository: ECR } };
    expect(findApp("karpenter-crd", { apps })).toMatchObject({ builtIn: true, repository: ECR });
    expect(findRole("flux_source", { apps }).statements[1].Resource).toEqual(
      ["karpenter", "karpenter-crd"].map((name) => `arn:aws:ecr:eu-west-1:111122223333:repository/charts/${name}`),
    );
  });

  test("the DCGM exporter reaches Bottlerocket too, and is scraped only with Prometheus", () => {
    const nodeGroups = { g: { instanceTypes: ["g5.xlarge"], amiFamily: "bottlerocket", taints: ["ml:NoExecute"] } };
    const alone = findApp("dcgm-exporter", { nodeGroups, apps: { "dcgm-exporter": {} } });
    expect(alone).toMatchObject({ dependsOn: [], values: { tolerations: [{ key: "ml" }] } });
    expect(alone).toHaveProperty("values.serviceMonitor", { enabled: false });
    expect(findApp("dcgm-exporter", { apps: { "dcgm-exporter": {}, "kube-prometheus-stack": {} } })).toMatchObject({
      dependsOn: ["kube-prometheus-stack"],
      values: { serviceMonitor: { enabled: true } },
    });
  });

  test("the load balancer controller finds a new VPC by its tag, and one that exists by its id", () => {
    const name = "aws-load-balancer-controller";
    const subnets = { private: { "us-west-2a": "subnet-aaaa", "us-west-2b": "subnet-bbbb" } };
    const [made, given] = [{}, { id: "vpc-1234", subnets }].map((vpc) => findApp(name, { vpc, apps: { [name]: {} } }));
    expect(made).toHaveProperty("values.vpcTags", { "gitops-init.dev/cluster": "c" });
    expect(given).toHaveProperty("values.vpcId", "vpc-1234");
    expect(given).not.toHaveProperty("values.vpcTags");
  });

  test("iam adds to its role, and can name its account", () => {
    const apps = { "external-secrets": { iam: { serviceAccount: "eso", statements: [READS] } } };
    const { serviceAccount, statements } = findRole("app_external-secrets", { apps });
    expect([serviceAccount, statements.at(0).Resource, statements.at(-1).Action]).toEqual([
      "eso",
      ["arn:aws:secretsmanager:us-west-2:*:secret:c/*"],
      READS.actions,
    ]);
    expect(findApp("external-secrets", { apps })).toHaveProperty("values.serviceAccount.name", "eso");
  });
});

describe("a user's app", () => {
  test.each([
    [{ git: GIT }, "manifests"],
    [{ git: GIT, values: {} }, "git-chart"],
    [{ git: { ...GIT, path: "deploy/charts/shop" } }, "git-chart"],
    [{ git: { ...GIT, path: "helm", type: "manifests" } }, "manifests"],
    [{ git: { ...GIT, type: "chart" } }, "git-chart"],
  ])("%j is of the kind %s", (shop, kind) => expect(findApp("shop", { apps: { shop } }).kind).toBe(kind));

  test("its role takes policies by name or ARN, its text as written, and the account in its values", () => {
    const resources = ["arn:aws:s3:::b/${fact:region}/${aws:userid}"];
    const policies = ["ReadOnlyAccess", "arn:aws:iam::111122223333:policy/mine"];
    const iam = { policies, statements: [{ ...READS, effect: "Deny", resources }] };
    const shop = chart("shop", { iam, values: { serviceAccount: { name: "till" } } });
    expect(findRole("app_shop", { apps: { shop } })).toMatchObject({
      roleName: "c-shop",
      namespace: "shop",
      serviceAccount: "till",
      policies: ["arn:aws:iam::aws:policy/ReadOnlyAccess", policies[1]],
      statements: [{ Effect: "Deny", Resource: resources }],
    });
  });

  const inEcr = { repository: ECR, version: "1.0.0" };
  const own = { namespace: "flux-system", serviceAccount: "source-controller", iamPolicies: [] };
  test.each([
    ["nothing else", {}, { provider: "aws" }, true, 0],
    [
      "a neighbour's Secret",
      { apps: { shop: inEcr, b: { ...inEcr, secretRef: "s" } } },
      { secretRef: { name: "s" } },
      false,
      0,
    ],
    ["the user's own association", { podIdentityAssociations: { own } }, { provider: "aws" }, false, 0],
    ["no Terraform", { terraform: false }, { provider: "aws" }, false, 1],
  ])("private ECR with %s", (_name, cluster, login, hasRole, warnings) => {
    const config = configOf({ apps: { shop: inEcr }, ...cluster });
    const files = rendered(config);
    const [, source] = Object.entries(files).find(([path]) => path.includes("sources/111122223333"));
    expect(parse(source).spec).toEqual({ type: "oci", interval: "1h", url: ECR, ...login });
    expect(files["terraform/c/iam.tf"]?.includes("repository/charts/shop") ?? false).toBe(hasRole);
    expect(files["kubernetes/c/flux/flux-system/kustomization.yaml"].includes("AWS_REGION")).toBe(hasRole);
    expect(resolve(config).warnings).toHaveLength(warnings);
  });

  const CHART = "repository: https://a.example.com\nversion: 1.0.0";
  const URL = "url: https://a.example.com/a";
  // The fault is on each entry's last line.
  test.each([
    ["a", `${CHART}\npath: a`, "has both repository and path"],
    ["a", `${CHART}\nsubstitute: true`, "substitute has no effect"],
    ["a", "path: a\nvalues: { a: 1 }", "values has no effect"],
    ["a", "path: /etc", "not valid for path"],
    ["a", "path: a\nsubstitute: { a-b: c }", "not a valid key"],
    ["a", `git: { ${URL} }`, 'git needs "tag"'],
    ["a", "git: { tag: v1 }", 'git needs "url"'],
    ["a", `git: { ${URL}, tag: v1, path: a/../.. }`, "leads out of the git repository"],
    ["a", "git: { url: ssh://git@a.example.com/a, tag: v1 }", "needs a key"],
    ["a", "git: { url: https://me:token@a.example.com/a, tag: v1 }", "not valid for url"],
    ["a", `${CHART}\niam: {}`, "has no permission"],
    ["a", `${CHART}\niam: { statements: [{ actions: s3:*, resources: models }] }`, "not valid for resources"],
    ["a", `${CHART}\niam: { statements: [{ actions: [], resources: "*" }] }`, "without actions"],
    ["a", `${CHART}\niam: { policies: arn:aws-cn:iam::aws:policy/A }`, "in the partition aws-cn"],
    [
      "a",
      `${CHART}\niam: { statements: [{ actions: s3:*, resources: arn:aws:s3:::${"a".repeat(10200)} }] }`,
      "IAM allows",
    ],
    ["mpi-operator", "version: v0.7.0", "version has no effect"],
    ["mpi-operator", "namespace: mpi", "work only in mpi-operator"],
    ["kueue", "iam: { policies: A }", 'needs "serviceAccount"'],
    ["kueue", "repository: https://a.example.com", "so it needs version"],
    ["karpenter", "path: a", "cannot come from path"],
    ["karpenter", "iam: { policies: A }", "comes from its Terraform module"],
  ])("is refused at its line: %s %#", (name, entry, message) => {
    const lines = entry.split("\n");
    const faults = faultsIn(oneCluster(["apps:", `  ${name}:`, ...lines.map((line) => `    ${line}`)].join("\n")));
    expect(faults).toMatchObject([{ message: expect.stringContaining(message) }]);
    // A fault of the whole entry is at its key.
    expect(faults[0].line).toBe(message === "so it needs version" ? 6 : 6 + lines.length);
  });

  test("two Secrets for one repository are refused", () => {
    const apps = { a: chart("x", { secretRef: "one" }), b: chart("x", { secretRef: "two" }) };
    expect(faultsIn(configOf({ apps }))).toMatchObject([{ fix: "Use one Secret for both." }]);
  });
});

describe("generating again", () => {
  const OFF = { karpenter: false, "node-feature-discovery": false, "aws-efa-k8s-device-plugin": false };
  const only = (apps: object) => ({ terraform: false, apps: { ...OFF, ...apps } });

  test("a new app's folder is started once, and what Flux would prune needs consent", async () => {
    const repo = withGenerate(tempRepo());
    await repo.generate(only({ team: { path: "apps/team" }, shop: { git: GIT } }));
    expect(repo.has("apps/team/README.md")).toBe(true);
    rmSync(join(repo.dir, "apps"), { recursive: true });
    expect(await repo.generate()).toMatchObject({
      outcome: "unchanged",
      warnings: [{ file: "gitops.yaml", message: "there is no folder apps/team" }],
    });
    repo.write({ "apps/team/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a, namespace: team }\n" });
    for (const [change, what] of [
      [{ team: false }, '"team" is removed or renamed: Flux prunes'],
      [{ team: chart("team") }, '"team" is removed or renamed: Flux prunes'],
      [{ team: { path: "apps/other" } }, "its manifests from apps/team to apps/other"],
      [{ team: { path: "apps/team", namespace: "ml" } }, "its target namespace from none to ml"],
      [{ shop: { git: { ...GIT, path: "other" } } }, "its manifests from deploy in"],
    ] as const) {
      const apps = { team: { path: "apps/team" }, shop: { git: GIT }, ...change };
      expect(await repo.generate(only(apps))).toMatchObject({
        outcome: "refused",
        destroys: [{ what: expect.stringContaining(what) }],
      });
    }
    const harmless = { team: { path: "./apps/team/", substitute: true }, shop: { git: { ...GIT, tag: "v2.0.0" } } };
    expect(await repo.generate(only(harmless))).toMatchObject({
      outcome: "written",
      versions: [{ name: "shop", from: "v1.0.0", to: "v2.0.0" }],
    });
  });

  test("a shared tag only seeds, so a bump of one cluster's file is no drift", async () => {
    const repo = withGenerate(tempRepo());
    const source = `${APPS}/shop/shop/source.yaml`;
    const write = (url: string) => {
      const defaults = { region: "us-west-2", ...only({ shop: { git: { url, tag: "shop/1.10" } } }) };
      repo.write({
        "gitops.yaml": stringify({ apiVersion: "gitops-init/v1", tool: "x", defaults, clusters: { c: {} } }),
      });
    };
    write(GIT.url);
    await repo.generate();
    repo.edit(source, "shop/1.10", "shop/1.11");
    expect((await repo.generate(undefined, { check: true })).outcome).toBe("unchanged");
    write(`${GIT.url}.git`);
    await repo.generate(undefined, { allowDestroy: true });
    expect(parse(repo.read(source)).spec).toMatchObject({ url: `${GIT.url}.git`, ref: { tag: "shop/1.11" } });
  });

  test("in a subfolder, a path starts at the config and stays in the git repository", async () => {
    const outer = tempRepo({ "infra/own/a.yaml": "" });
    const inner = withGenerate(folderAt(join(outer.dir, "infra")));
    await inner.generate(only({ a: { path: "own" }, b: { path: "../shared" }, c: { git: GIT } }));
    const paths = ["a", "b", "c"].map((app) => parse(inner.read(`${APPS}/${app}/${app}/ks.yaml`)).spec.path);
    expect(paths).toEqual(["./infra/own", "./shared", "./deploy"]);
    for (const [path, message] of [
      ["../../x", "is outside what Flux reads"],
      ["..", "overlaps"],
      ["kubernetes/c/apps/mine", "overlaps infra/kubernetes/c/apps"],
      ["own/a.yaml", "is a file"],
    ]) {
      await expect(inner.generate(only({ a: { path } }))).rejects.toMatchObject({
        errors: [{ file: "gitops.yaml", message: expect.stringContaining(message) }],
      });
    }
  });
});
