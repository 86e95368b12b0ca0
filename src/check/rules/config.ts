import type { Config } from "../../config/load";
import type { Report } from "../rule";

/** Access that the built-in defaults leave open. With `terraform: false` we do not decide it. */
export function openAccess(config: Config, reportFor: (cluster: string) => Report): void {
  for (const cluster of config.clusters) {
    const { key, settings } = cluster;
    if (settings.terraform === false) continue;
    if (settings.admins === undefined) {
      reportFor(key).find(
        "admins-unset",
        cluster.at(["admins"]),
        `cluster "${key}" has no admins, so whoever last applied the Terraform is its admin`,
        'Name them, as in `admins: ["arn:aws:iam::111122223333:role/platform"]`.',
      );
    }
    if (settings.endpoint?.public !== false && settings.endpoint?.publicCidrs === undefined) {
      reportFor(key).find(
        "endpoint-open",
        cluster.at(["endpoint"]),
        `anyone on the internet can reach the API endpoint of cluster "${key}"`,
        "List your networks in `endpoint.publicCidrs`, or set `endpoint.public: false`.",
      );
    }
  }
}
