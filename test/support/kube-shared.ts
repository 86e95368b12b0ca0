import { lazy } from "../../src/base/once";
import { reply, serve } from "./http-server";
import { kubeAt, startKube, type TestKube } from "./kube";

/** Runs in vitest's main process, and starts the run's API server when a test first asks for it. */
export async function offerSharedKube() {
  let started: TestKube | undefined;
  const start = lazy(async () => (started = await startKube()));
  const { url, close } = await serve(async (request, response) => {
    const answer = await start().then(
      ({ kubeconfig }) => reply(200, kubeconfig),
      (error) => reply(500, String(error)),
    );
    answer(request, response);
  });
  process.env.GITOPS_TEST_SHARED_KUBE = url;
  return () => Promise.all([close(), started?.stop()]);
}

/**
 * The run's one API server, which other test files use at the same time. Store nothing in it but namespaces and the
 * CRDs of the versions that we install by default, and use dry runs for the rest. For more, call `startKube`.
 */
export async function joinSharedKube() {
  const response = await fetch(process.env.GITOPS_TEST_SHARED_KUBE!);
  if (!response.ok) throw new Error(await response.text());
  return kubeAt(await response.text());
}
