// A catalogue app that is nothing but its folder.

export const WIDGETS = {
  repository: "https://widgets.example.com",
  chart: "widget-operator",
  version: "1.2.3",
  namespace: "widgets",
  after: ["nvidia-device-plugin"],
  serviceAccount: { name: "widget-controller", valuesKey: "controller.account" },
  iam: {
    policies: ["AmazonS3ReadOnlyAccess"],
    statements: [
      {
        actions: ["sqs:SendMessage"],
        resources: ["arn:${fact:partition}:sqs:${fact:region}:*:${fact:clusterName}-*"],
        conditions: { StringEquals: { "aws:ResourceTag/team": "${aws:PrincipalTag/team}" } },
      },
    ],
  },
  values: {
    cluster: "${fact:clusterName}",
    controller: { account: "${fact:serviceAccount}", tolerations: "${fact:tolerations.controllers}" },
    gpus: "${fact:has.nvidia-device-plugin}",
    agent: { tolerations: "${fact:tolerations.nvidia}" },
  },
};

const WIDGET = `apiVersion: example.com/v1
kind: Widget
metadata:
  name: <%= it.cluster.name %>
  namespace: <%= it.app.namespace %>
`;

/** Returns the module `base/assets` with the app among its blueprints, for `vi.mock`. */
export function addTestApp(assets: typeof import("../../src/base/assets")) {
  const files = {
    ...assets.blueprintFiles(),
    "apps/widgets/chart.json": JSON.stringify(WIDGETS),
    "apps/widgets/config/widget.yaml.ejs": WIDGET,
  };
  return { ...assets, blueprintFiles: () => files };
}
