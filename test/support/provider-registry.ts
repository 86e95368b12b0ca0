// A Terraform provider registry on loopback, over TLS, since Terraform and OpenTofu speak nothing else to one.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { reply, serve, type Handler } from "./http-server";
import { tempDir } from "./repo";
import { must } from "./run";

const PLATFORMS = ["linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "freebsd_amd64"];

const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

/** Publishes `hashicorp/demo` in these versions. Its packages are not signed. */
export async function startProviderRegistry(versions: string[]) {
  const folder = tempDir("providers");
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=registry";
  await must("openssl", [
    ...request.split(" "),
    "-addext",
    "subjectAltName=IP:127.0.0.1",
    "-keyout",
    key,
    "-out",
    cert,
  ]);
  await must("git", ["init", "-q", folder]);
  const tree = (await must("git", ["write-tree"], { cwd: folder })).trim();

  const routes = new Map<string, Handler>([
    ["/.well-known/terraform.json", reply(200, { "providers.v1": "/v1/" }, { "content-type": "application/json" })],
  ]);
  const platforms = PLATFORMS.map((name) => ({ os: name.split("_")[0], arch: name.split("_")[1] }));
  routes.set(
    "/v1/hashicorp/demo/versions",
    reply(200, { versions: versions.map((version) => ({ version, protocols: ["5.0"], platforms })) }),
  );
  for (const version of versions) {
    const sums = [];
    for (const { os, arch } of platforms) {
      const filename = `terraform-provider-demo_${version}_${os}_${arch}.zip`;
      const files = [`terraform-provider-demo_v${version}:${filename}`, "LICENSE:none"];
      await must("git", ["archive", "-o", filename, ...files.map((file) => `--add-virtual-file=${file}`), tree], {
        cwd: folder,
      });
      const archive = readFileSync(join(folder, filename));
      sums.push(`${sha256(archive)}  ${filename}\n`);
      routes.set(`/${filename}`, reply(200, archive));
      const description = {
        protocols: ["5.0"],
        os,
        arch,
        filename,
        shasum: sha256(archive),
        download_url: `/${filename}`,
        shasums_url: `/${version}.sums`,
        shasums_signature_url: "/unsigned",
        signing_keys: { gpg_public_keys: [] },
      };
      routes.set(`/v1/hashicorp/demo/${version}/download/${os}/${arch}`, reply(200, description));
    }
    routes.set(`/${version}.sums`, reply(200, sums.join("")));
  }
  routes.set("/unsigned", reply(200));

  const answer: Handler = (asked, response) => (routes.get(asked.url!) ?? reply(404))(asked, response);
  const [plain, secure] = [
    await serve(answer),
    await serve(answer, { cert: readFileSync(cert), key: readFileSync(key) }),
  ];
  return {
    ...plain,
    /** The CLI configuration with which OpenTofu takes this registry for its own. */
    tofuSettings: `host "registry.opentofu.org" {\n  services = { "providers.v1" = "${secure.url}/v1/" }\n}\n`,
    certificate: cert,
    close: () => Promise.all([plain.close(), secure.close()]),
  };
}
