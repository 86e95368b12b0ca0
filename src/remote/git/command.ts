// Runs the user's git against a server, so that their logins, proxies and SSH keys apply.
import { tmpdir } from "node:os";
import { refusal } from "../../base/located";
import { runProgram } from "../../base/program";
import { DownloadError, shown } from "../http/failure";
import { readTimeoutSeconds } from "../http/limits";

/** git sets these for its hooks, and they would lead it into the user's own repository. */
const LOCAL_SETTING = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|SHALLOW_FILE|\w*OBJECT_DIRECTOR\w+)$/;

function prepareEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !LOCAL_SETTING.test(name))),
    LC_ALL: "C",
    GIT_ALLOW_PROTOCOL: "http:https:ssh",
    GIT_TERMINAL_PROMPT: "0",
    // A script that prints a token would print it for any host that a pull request names.
    GIT_ASKPASS: "",
    // So would a credential helper that is set for no host in particular.
    GITHUB_TOKEN: undefined,
    // Git Credential Manager would open a window.
    GCM_INTERACTIVE: "never",
    // ssh would otherwise wait at the terminal for a passphrase, or for trust in a new host.
    SSH_ASKPASS: "false",
    SSH_ASKPASS_REQUIRE: "force",
    GIT_HTTP_LOW_SPEED_LIMIT: "1",
    GIT_HTTP_LOW_SPEED_TIME: String(Math.ceil(readTimeoutSeconds(env))),
  };
}

/** git's own text is never passed on, since it quotes the server and may quote a login. */
function explainFailure(url: string, stderr: string): DownloadError {
  // Such a server may well have the commit, which Flux finds by cloning the whole history.
  if (stderr.includes("unadvertised object"))
    return new DownloadError("unreachable", `${shown(url)} gives out no commit by its hash`, "Give --mirror.");
  if (/not our ref|couldn't find remote ref/.test(stderr))
    return new DownloadError("missing", `${shown(url)} has no such commit`, "Correct `ref`, or push the commit.");
  // Servers answer for a private repository as they do for one that does not exist.
  if (
    /could not read \w+ for|Authentication failed|Permission denied|Host key|not found|error: 40[134]/i.test(stderr)
  ) {
    const fix = "Check the URL, and that `git ls-remote` opens it without asking for anything.";
    return new DownloadError("denied", `${shown(url)} is private or does not exist`, fix);
  }
  return new DownloadError("unreachable", `${shown(url)} gave no usable answer`, "Check the URL, or give --mirror.");
}

/** Gives git's output. `gitDir` is the only repository that it opens. Rejects with a DownloadError about `url`. */
export async function runGit(env: NodeJS.ProcessEnv, url: string, gitDir: string, args: string[]): Promise<string> {
  // A header that is set for no host in particular would go to every host.
  const options = [`--git-dir=${gitDir}`, "-c", "http.extraHeader=", "-c", "maintenance.auto=false"];
  const result = await runProgram("git", [...options, ...args], tmpdir(), prepareEnvironment(env));
  if (!result) throw refusal("git is not installed", "Install it from https://git-scm.com.");
  if (!result.ok) throw explainFailure(url, result.stderr);
  return result.stdout;
}
