import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createGunzip } from "node:zlib";
import type { Handler } from "./http-server";

/** Answers for the repository in `dir`, over git's smart HTTP protocol: Flux's client speaks no other. */
export function answerGit(dir: string): Handler {
  return (request, response) => {
    const advertises = request.method === "GET";
    const type = `application/x-git-upload-pack-${advertises ? "advertisement" : "result"}`;
    response.writeHead(200, { "content-type": type });
    if (advertises) response.write("001e# service=git-upload-pack\n0000");
    const git = spawn("git", ["upload-pack", "--stateless-rpc", ...(advertises ? ["--advertise-refs"] : []), dir], {
      env: { ...process.env, GIT_PROTOCOL: String(request.headers["git-protocol"] ?? "") },
    });
    const body = request.headers["content-encoding"] === "gzip" ? request.pipe(createGunzip()) : request;
    body.pipe(git.stdin).on("error", () => undefined);
    git.stdout.pipe(response);
  };
}

/** Serves one repository for cloning. */
export async function serveGit(dir: string, host: string) {
  const server = createServer(answerGit(dir));
  await once(server.listen(0, host), "listening");
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}/repository.git`,
    close: () => server.close().closeAllConnections(),
  };
}
