import { devNull } from "node:os";
import fc from "fast-check";
import { tempDir } from "./repo";

fc.configureGlobal({ seed: Number(process.env.GITOPS_TEST_SEED ?? 1) });

// No test may pick up the credentials, clusters or caches of whoever runs it.
for (const name of Object.keys(process.env)) if (/^(GITHUB_|GH_|AWS_|HELM_|TF_)/.test(name)) delete process.env[name];
Object.assign(process.env, {
  XDG_CACHE_HOME: tempDir("cache"),
  XDG_CONFIG_HOME: tempDir("config"),
  DOCKER_CONFIG: tempDir("docker"),
  KUBECONFIG: devNull,
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
  AWS_EC2_METADATA_DISABLED: "true",
  CHECKPOINT_DISABLE: "1",
  GIT_CONFIG_GLOBAL: devNull,
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
});
