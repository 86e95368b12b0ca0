import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Serves one repository for cloning, over git's smart HTTP protocol: Flux's client speaks no other. */
export async function serveGit(dir: string, host: string) {
  const server = createServer((request, response) => {
    const advertises = request.method === "GET";
    const type = `application/x-git-upload-pack-${advertises ? "advertisement" : "result"}`;
    response.writeHead(200, { "content-type": type });
    if (advertises) response.write("001e# service=git-upload-pack\n0000");
    const git = spawn("git", ["upload-pack", "--stateless-rpc", ...(advertises ? ["--advertise-refs"] : []), dir]);
    request.pipe(git.stdin).on("error", () => undefined);
    git.stdout.pipe(response);
  });
  await once(server.listen(0, host), "listening");
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}/repository.git`,
    close: () => server.close().closeAllConnections(),
  };
}
