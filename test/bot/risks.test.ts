import { describe, expect, it } from "vitest";
import { findObjectRisks, groupRisks, withEachCrdOnce } from "../../src/judge/step/risks";

const NO_PLACEMENT = { before: [], after: [] };

function risks(release: object, placements = NO_PLACEMENT) {
  const whole = {
    cluster: "prod",
    namespace: "ns",
    name: "app",
    chart: "app",
    from: "1",
    to: "2",
    objects: [],
    crds: [],
    defaults: [],
  };
  const diff = { releases: [{ ...whole, ...release }], clusters: [], skipped: [], failed: false };
  return groupRisks(findObjectRisks(diff, placements), diff);
}
const changing = (kind: string, before: object | undefined, after: object | undefined) => ({
  objects: [{ id: `${kind}/app`, kind, before, after }],
});
const pod = (container: object, spec: object = {}) => ({
  spec: { template: { spec: { containers: [{ name: "main", ...container }], ...spec } } },
});
const role = (verbs: string[], resources = ["pods"], more = {}) => ({
  rules: [{ apiGroups: [""], resources, verbs, ...more }],
});

describe("new privileges", () => {
  const host = { volumes: [{ name: "dev", hostPath: { path: "/dev" } }] };
  const mount = (readOnly: boolean) => pod({ volumeMounts: [{ name: "dev", readOnly }] }, host);
  const privileged = pod({ securityContext: { privileged: true } });

  it.each([
    ["DaemonSet", pod({}), privileged, "container `main` now runs privileged"],
    ["DaemonSet", pod({}), pod({}, { hostNetwork: true }), "now uses `hostNetwork`"],
    ["DaemonSet", mount(true), mount(false), "now writes the host's `/dev`"],
    ["Deployment", pod({}, { securityContext: { runAsNonRoot: true } }), pod({}), "loses `runAsNonRoot`"],
    ["ClusterRole", role(["get"]), role(["get", "delete"]), "may now delete `pods`"],
    [
      "Role",
      role(["get"], ["secrets"], { resourceNames: ["one"] }),
      role(["get"], ["secrets"]),
      "may now get `secrets`",
    ],
    ["ClusterRole", undefined, role(["*"], ["nodes"]), "may do anything to `nodes`"],
    [
      "ClusterRoleBinding",
      undefined,
      { roleRef: { kind: "ClusterRole", name: "admin" }, subjects: [{ kind: "Group", name: "all" }] },
      "`Group/all` gets `ClusterRole/admin`",
    ],
    [
      "ClusterRole",
      role(["get"]),
      { ...role(["get"]), metadata: { labels: { "rbac.authorization.k8s.io/aggregate-to-edit": "true" } } },
      "gains `aggregate-to-edit`",
    ],
    ["MutatingWebhookConfiguration", undefined, { webhooks: [{ name: "inject" }] }, "admission webhook `inject`"],
  ])("finds a %s that gains some (%#)", (kind, before, after, words) => {
    expect(risks(changing(kind, before, after)).privileges).toEqual([expect.stringContaining(words)]);
  });

  it.each([
    ["DaemonSet", privileged, privileged],
    ["DaemonSet", privileged, undefined],
    ["DaemonSet", mount(false), mount(true)],
    ["ClusterRole", role(["*"]), role(["get", "delete"])],
  ])("is silent on a %s that gains none (%#)", (kind, before, after) => {
    expect(risks(changing(kind, before, after)).privileges).toEqual([]);
  });
});

describe("other risks", () => {
  it("finds a changed selector, but not a hook's or a default that is written out", () => {
    const selecting = (app: string) => ({ spec: { selector: { matchLabels: { app } } } });
    const hook = { ...selecting("b"), metadata: { annotations: { "helm.sh/hook": "pre-upgrade" } } };
    expect(risks(changing("Deployment", selecting("a"), selecting("b"))).immutable).toEqual([
      expect.stringContaining("`spec.selector`"),
    ]);
    expect(risks(changing("Job", selecting("a"), hook)).immutable).toEqual([]);
    expect(risks(changing("Secret", {}, { type: "Opaque" })).immutable).toEqual([]);
  });

  it("names the nodes that a workload leaves, unless it merely failed to render", () => {
    const row = (...runsOn: string[]) => [{ cluster: "prod", workload: "DaemonSet/app", runsOn }];
    const before = row("nodeGroup/p5", "nodePool/burst");
    expect(risks({}, { before, after: row("nodePool/burst") }).placement).toEqual([
      "`DaemonSet/app` no longer runs on `nodeGroup/p5`",
    ]);
    expect(risks({}, { before, after: [] }).placement).toEqual([]);
  });

  it("describes a CRD that two releases ship once, by the one that applies it", () => {
    const shipping = (...summary: string[]) => ({
      cluster: "prod",
      crds: [{ id: "CustomResourceDefinition/a", summary }],
    });
    const { releases } = withEachCrdOnce({ releases: [shipping("v1 adds x", "not applied"), shipping("v1 adds x")] });
    expect(releases.map(({ crds }) => crds.length)).toEqual([0, 1]);
  });

  it("falls back on tolerations where no nodes are described", () => {
    const tolerant = pod({}, { tolerations: [{ key: "nvidia.com/gpu" }] });
    expect(risks(changing("DaemonSet", tolerant, pod({}))).placement).toEqual([
      expect.stringContaining("`nvidia.com/gpu`"),
    ]);
  });

  it("finds an overridden value that is gone, but not a map that gained keys", () => {
    const defaults = [
      { key: "port", before: 80, after: undefined, overridden: true },
      { key: "unused", before: 1, after: undefined, overridden: false },
      { key: "resources", before: {}, after: undefined, overridden: true },
      { key: "resources.limits.cpu", before: undefined, after: 1, overridden: true },
    ];
    expect(risks({ defaults }).removedValues).toEqual([expect.stringContaining("`port`")]);
  });
});
