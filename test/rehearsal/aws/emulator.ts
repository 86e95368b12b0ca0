// One AWS account: moto, behind a front that answers what moto lacks.
import { appendFileSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, reply, serve } from "../../support/http-server";
import { tempDir } from "../../support/repo";
import { must } from "../../support/run";
import { startDaemon } from "../daemon";
import { ACCOUNT, AwsError, buildXml, createAwsClient } from "./client";
import { createCorrections } from "./corrections";
import { createEc2, type Reservation } from "./ec2";
import { createEks } from "./eks";
import { createFsx } from "./fsx";

const FORWARDED_HEADERS = ["authorization", "content-type", "x-amz-target", "x-amzn-query-mode"];

/** The EKS module reads the certificate of the cluster's OIDC issuer. */
async function serveIssuer() {
  const [key, cert] = ["key", "cert"].map((name) => join(tempDir("issuer"), name)) as [string, string];
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=issuer"];
  await must("openssl", [...request, "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert]);
  return { ...(await serve(reply(200), { key: readFileSync(key), cert: readFileSync(cert) })), cert };
}

function describeFailure(service: string, error: unknown) {
  const { code, message, status } = error instanceof AwsError ? error : new AwsError("EmulatorError", String(error));
  if (service !== "ec2") return Response.json({ message }, { status, headers: { "x-amzn-errortype": code } });
  return new Response(buildXml("Response", { Errors: { Error: { Code: code, Message: message } } }), { status });
}

export async function startEmulator(region: string, logs: string) {
  const port = await freePort();
  const motoUrl = `http://127.0.0.1:${port}`;
  const daemon = await startDaemon(process.env.GITOPS_TEST_MOTO!, {
    args: ["--host", "127.0.0.1", "--port", String(port)],
    env: { MOTO_ACCOUNT_ID: ACCOUNT, MOTO_IAM_LOAD_MANAGED_POLICIES: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false" },
    probe: `${motoUrl}/moto-api/`,
    logs,
  });
  const moto = createAwsClient(motoUrl, region);
  const issuer = await serveIssuer();
  const reservations: Reservation[] = [];
  const ec2 = createEc2(moto, reservations);
  const answerEks = createEks(moto, issuer.url, reservations);
  const answerFsx = createFsx(moto);
  const correctAnswer = createCorrections();
  /** moto chooses ids itself, so those that a config names stand for moto's. */
  const aliases = new Map<string, string>();
  const answered = new Set<string>();

  async function answer(service: string, { method = "", url = "", headers }: IncomingMessage, body: string) {
    if (service === "eks")
      return Response.json(await answerEks(method, new URL(url, motoUrl), JSON.parse(body || "{}")));
    if (service === "fsx") return Response.json(await answerFsx(String(headers["x-amz-target"]), JSON.parse(body)));
    if (service === "pricing") throw new AwsError("NotFoundException", "Karpenter keeps its built-in prices");
    if (service === "ec2") {
      const form = Object.fromEntries(new URLSearchParams(body));
      if (form.DryRun === "true") throw new AwsError("DryRunOperation", "The request would have succeeded", 412);
      const action = ec2.actions[form.Action!];
      if (action) return new Response(buildXml(`${form.Action}Response`, await action(form)));
    }
    if (headers["x-amz-target"] === "AmazonSSM.GetParameter") {
      const { Name } = JSON.parse(body);
      const namesImage = /^\/aws\/service\/.*\/image_id$/.test(Name);
      if (namesImage) return Response.json({ Parameter: { Name, Type: "String", Value: ec2.publishImage(Name) } });
    }
    if (headers["x-amz-target"] === "AmazonSQS.DeleteQueue") {
      await moto.call("sqs", "DeleteQueue", JSON.parse(body));
      // A second deletion is refused. The provider accepts that at once, but watches a success for two minutes.
    }
    const forwarded = Object.entries(headers).filter(([name]) => FORWARDED_HEADERS.includes(name));
    return fetch(motoUrl + url, { method, headers: forwarded as [string, string][], body: body || undefined });
  }

  const front = await serve(async (request, response) => {
    const service = /Credential=(?:[^/]+\/){3}([^/]+)/.exec(request.headers.authorization ?? "")?.[1] ?? "";
    let body = await text(request);
    for (const [alias, id] of aliases) body = body.replaceAll(alias, id);
    const result = await answer(service, request, body).catch((error) => describeFailure(service, error));
    const form = Object.fromEntries(new URLSearchParams(body));
    let content = result.ok ? correctAnswer(form, await result.text()) : await result.text();
    for (const [alias, id] of aliases) content = content.replaceAll(id, alias);

    const action = request.headers["x-amz-target"] ?? form.Action;
    const call = `${service} ${action ?? `${request.method} ${request.url}`}`;
    if (result.ok) answered.add(call);
    const outcome = result.ok ? "" : content.replace(/\s+/g, " ").slice(0, 400);
    appendFileSync(join(logs, "aws.log"), `${new Date().toISOString()} ${call} ${result.status} ${outcome}\n`);
    const headers = [...result.headers].filter(([name]) =>
      /^(content-type|x-amzn-(errortype|query-error))$/.test(name),
    );
    response.writeHead(result.status, Object.fromEntries(headers)).end(content);
  });

  return {
    ...createAwsClient(front.url, region),
    /** Points Terraform and Karpenter here. */
    env: {
      AWS_ENDPOINT_URL: front.url,
      AWS_ACCESS_KEY_ID: "dummy",
      AWS_SECRET_ACCESS_KEY: "dummy",
      AWS_EC2_METADATA_DISABLED: "true",
    },
    issuerCertificate: issuer.cert,
    reservations,
    aliases,
    /** Each call that has succeeded, such as `ec2 CreateFleet`. */
    answered,
    launches: ec2.launches,
    stop: () => Promise.all([front.close(), issuer.close(), daemon.stop()]),
  };
}

export type Emulator = Awaited<ReturnType<typeof startEmulator>>;
