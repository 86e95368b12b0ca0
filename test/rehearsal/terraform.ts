import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Manifest } from "../manifests/samples";
import { rootModule } from "../support/tofu";
import type { Emulator } from "./aws/emulator";

const STATE = "terraform.tfstate";
// The module waits for add-ons that no node runs here.
const NO_WAIT = 'module "eks" {\n  dataplane_wait_duration = "0s"\n}\n';

export interface PlannedChange {
  address: string;
  type: string;
  actions: string[];
  /** The attributes that differ. */
  attributes: string[];
}

/** Whether the change is an update of a managed group that makes EKS replace its nodes. */
export function rollsNodes({ type, actions, attributes }: PlannedChange) {
  const isGroupUpdate = type === "aws_eks_node_group" && actions.includes("update");
  return isGroupUpdate && attributes.some((name) => ["launch_template", "version", "release_version"].includes(name));
}

/** Runs OpenTofu on the root module in `dir`, as that folder is at each call, with one state throughout. */
export function openRoot(dir: string, aws: Emulator, logs: string) {
  const env = { ...aws.env, SSL_CERT_FILE: aws.issuerCertificate, TF_CLI_ARGS: "-no-color" };
  let state = "";
  async function prepare() {
    const root = await rootModule(dir, { real: true });
    root.write({ "rehearsal_override.tf": NO_WAIT, [STATE]: state });
    return async (...args: string[]) => {
      const { code, stdout, stderr } = await root.run(args, env);
      if (root.has(STATE)) state = root.read(STATE);
      if (args[0] !== "show") appendFileSync(join(logs, "tofu.log"), stdout + stderr);
      if (code !== 0) throw new Error(`tofu ${args[0]} exited ${code}\n${stderr}`);
      return stdout;
    };
  }
  // Most of the time goes on the provider's fixed waits, which can overlap.
  const flags = ["-input=false", "-parallelism=50"];
  return {
    apply: async () => void (await (await prepare())("apply", "-auto-approve", ...flags)),
    readOutput: async (name: string) => (await prepare())("output", "-raw", name),
    destroy: async () => void (await (await prepare())("destroy", "-auto-approve", ...flags)),
    /** Each resource that an apply would touch. */
    async plan(...options: string[]): Promise<PlannedChange[]> {
      const tofu = await prepare();
      await tofu("plan", "-out=plan", ...flags, ...options);
      const changes: Manifest[] = JSON.parse(await tofu("show", "-json", "plan")).resource_changes;
      return changes
        .filter(({ mode, change }) => mode === "managed" && change.actions[0] !== "no-op")
        .map(({ address, type, change: { actions, before, after } }) => ({
          address,
          type,
          actions,
          attributes: Object.keys(before ?? {}).filter((key) => !isDeepStrictEqual(before[key], after?.[key])),
        }));
    },
  };
}
