import { readdirSync } from "node:fs";
import { onTestFinished } from "vitest";
import { createRegistry, type RegistryOptions } from "../../src/remote/registry";
import { folderAt, tempDir, type Files } from "../support/repo";

/** A user with a home of their own. Each `run()` is a new run of the tool, over the same cache. */
export function user(files: Files = {}, variables: Record<string, string> = {}) {
  const home = folderAt(tempDir("home"));
  home.write(files);
  const env = { HOME: home.dir, HELM_CONFIG_HOME: `${home.dir}/helm`, ...variables };
  return {
    ...home,
    env,
    run: (options: RegistryOptions = {}) => createRegistry({ env, backoff: 1, ...options }),
    cached: (folder: string) =>
      home.has(`.cache/gitops-init/${folder}`) ? readdirSync(`${home.dir}/.cache/gitops-init/${folder}`) : [],
  };
}

/** Closes the server when the test ends. */
export async function during<T extends { close(): unknown }>(starting: Promise<T>) {
  const server = await starting;
  onTestFinished(async () => void (await server.close()));
  return server;
}

export const basic = (login: string) => `Basic ${btoa(login)}`;
export const numbers = (versions: { version: string }[]) => versions.map(({ version }) => version).sort();
