import { findAddon } from "../../repository/cluster/terraform-addons";
import { textOf, type ClusterTerraform } from "../../repository/terraform";
import { dig, type DataMap } from "../../base/data";
import { podOf } from "./pod";
import type { Role, Workload } from "./workloads";

interface Addon {
  name: string;
  deployment: string;
  role?: Role;
  /** Where the pod's settings are in the add-on's configuration. */
  section: string[];
  tolerations: DataMap[];
}

const CRITICAL = { key: "CriticalAddonsOnly", operator: "Exists" };

/** The EKS add-ons that run a controller, with the tolerations that they have unless configured. */
const ADDONS: Addon[] = [
  { name: "coredns", deployment: "coredns", role: "dns", section: [], tolerations: [CRITICAL] },
  {
    name: "aws-ebs-csi-driver",
    deployment: "ebs-csi-controller",
    section: ["controller"],
    tolerations: [CRITICAL, { operator: "Exists", effect: "NoExecute" }],
  },
];

/** Undefined for YAML, which EKS accepts too. */
function parsed(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

export function addonWorkloads(terraform: ClusterTerraform): Workload[] {
  return ADDONS.flatMap(({ name, deployment, role, section, tolerations }): Workload[] => {
    const addon = findAddon(terraform, name);
    if (!addon || !(addon.inModule || addon.call.certain)) return [];
    const configuration = parsed(textOf(addon.get("configuration_values") ?? "{}"));
    if (configuration === undefined) return [];
    const set = (field: string): unknown => dig(configuration, ...section, field);
    const spec = { tolerations: set("tolerations") ?? tolerations, nodeSelector: set("nodeSelector") };
    return [
      {
        id: `Deployment/kube-system/${deployment}`,
        kind: "Deployment",
        role,
        isController: true,
        isSuspended: false,
        gang: 0,
        object: undefined,
        template: undefined,
        from: undefined,
        doubtful: false,
        pod: podOf({ spec: { ...spec, affinity: set("affinity") } }, false),
        replicas: 1,
        setting: (field) => ({
          at: addon.at("configuration_values"),
          name: `\`${[...section, field].join(".")}\` in the configuration of the ${name} add-on`,
        }),
      },
    ];
  });
}
