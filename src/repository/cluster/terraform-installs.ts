// What a cluster's Terraform puts on the cluster by itself, beside Flux.
import { formulaOf, textOf, truthOf, type ClusterTerraform, type Instance } from "../terraform";

/** The add-on modules of EKS Blueprints install a chart for each of their switches. */
const installsCharts = ({ source, argumentNames, get }: Instance): boolean =>
  source?.includes("addon") === true &&
  get("create_kubernetes_resources") !== false &&
  argumentNames.some((name) => /^(enable_|helm_releases$|chart$)/.test(name) && get(name) !== false);

export const installsObjects = ({ root }: ClusterTerraform): boolean =>
  root.instances.some((one) => /^(helm_|kubernetes_|kubectl_)/.test(one.type) || installsCharts(one));

/** Whether a release, a module or a module's switch is named after a chart. */
export const mayInstallChart = ({ root }: ClusterTerraform, chart: string): boolean =>
  root.instances.some(
    ({ source, get }) =>
      `${source} ${textOf(get("chart"))}`.includes(chart) ||
      (source !== undefined && truthOf(get(`enable_${chart.replaceAll("-", "_")}`) ?? false) !== false),
  );

const NAMES_POOLS = /node.?(pool|class)|karpenter[-_](config|resources|provisioner)/i;

/** Whether a manifest or a release tells, by its name or its text, that it holds Karpenter's pools or classes. */
export const mayApplyPools = ({ root }: ClusterTerraform): boolean =>
  root.instances
    .filter(({ type }) => /^((kubectl|kubernetes)_manifest|helm_release)$/.test(type))
    .some(({ name, get }) =>
      NAMES_POOLS.test(
        [name, ...["yaml_body", "manifest", "chart"].map((input) => formulaOf(get(input) ?? ""))].join(" "),
      ),
    );
