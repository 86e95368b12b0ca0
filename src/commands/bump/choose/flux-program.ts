// The user's `flux`, which alone can write gotk-components.yaml.
import { devNull, tmpdir } from "node:os";
import { refusal } from "../../../base/located";
import { lazy, oncePerKey } from "../../../base/once";
import type { ProgramResult } from "../../../base/program";
import type { Run } from "../../../model/run";

export interface FluxProgram {
  /** Such as `v2.8.8`. Undefined when it is not installed. */
  readVersion(): Promise<string | undefined>;
  /** It can fetch other patches of its own minor, but only from GitHub itself. */
  mayDownload: boolean;
  exportComponents(version: string, flags: string[]): Promise<string>;
}

/** It gets no token, and no `FLUX_` variable that would change what it writes. */
const PASSED_SETTING = /^(PATH|HOME|TMPDIR|TE?MP|SYSTEMROOT|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

export function openFluxProgram({ env, remotes }: Run): FluxProgram {
  const exported = oncePerKey<Promise<string>>();

  async function runFlux(args: string[]): Promise<ProgramResult | undefined> {
    const { runProgram } = await import("../../../base/program");
    const passed = Object.fromEntries(Object.entries(env).filter(([name]) => PASSED_SETTING.test(name)));
    return runProgram("flux", args, tmpdir(), { ...passed, KUBECONFIG: devNull });
  }

  const readVersion = lazy(async () => {
    const version = /^flux version v?(\d+\.\d+\.\d+)/.exec((await runFlux(["--version"]))?.stdout ?? "")?.[1];
    return version && `v${version}`;
  });

  async function exportComponents(version: string, flags: string[]): Promise<string> {
    const result = await runFlux(["install", "--export", `--version=${version}`, ...flags]);
    if (result?.ok) return result.stdout;
    const said = result?.stderr.split("\n").at(-1) ?? "flux is not installed";
    throw refusal(`\`flux install --export\` failed: ${said}`, `Install flux ${version}, which needs no download.`);
  }

  return {
    readVersion,
    mayDownload: !remotes.offline && !Object.keys(remotes.mirrors).some((host) => /^(api\.)?github\.com\b/i.test(host)),
    exportComponents: (version, flags) =>
      exported([version, ...flags].join(" "), () => exportComponents(version, flags)),
  };
}
