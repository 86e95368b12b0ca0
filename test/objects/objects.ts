// Small objects that a cluster takes, for the tests to break.
export const object = (apiVersion: string, kind: string, name: string, rest: object = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

export const inNamespace = (namespace: string, one) => ({ ...one, metadata: { namespace, ...one.metadata } });

export const podSpec = (pod: object = {}, container: object = {}) => ({
  containers: [{ name: "main", image: "example.com/web:1", ...container }],
  ...pod,
});

export const deployment = (pod: object = {}, container: object = {}, spec: object = {}) =>
  object("apps/v1", "Deployment", "web", {
    spec: {
      selector: { matchLabels: { app: "web" } },
      template: { metadata: { labels: { app: "web" } }, spec: podSpec(pod, container) },
      ...spec,
    },
  });

export const mounting = (volume: object, spec: object = {}) =>
  deployment(
    { volumes: [{ name: "data", ...volume }] },
    { volumeMounts: [{ name: "data", mountPath: "/data" }] },
    spec,
  );

export const budget = (spec: object, name = "web", apiVersion = "policy/v1") =>
  object(apiVersion, "PodDisruptionBudget", name, { spec: { selector: { matchLabels: { app: "web" } }, ...spec } });

export const claim = (spec: object = {}) =>
  object("v1", "PersistentVolumeClaim", "data", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec },
  });

export const RESTRICTED_CONTEXT = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};
