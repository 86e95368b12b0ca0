// The layers of docs/architecture.md. Imports of types count too.
const LAYERS = ["cli", "commands", "judge", "repository", "model", "remote", "base"];

/** The other commands that each command may call. */
const CALLS = {
  init: ["generate"],
  generate: [],
  check: ["generate"],
  diff: ["check"],
  build: [],
  bump: [],
  upgrade: ["bump", "check", "generate"],
  bot: ["bump", "check", "diff", "upgrade"],
};

const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      forbid(
        "upward",
        { path: `^src/${layer}/` },
        { path: `^src/(index\\.ts|(${LAYERS.slice(0, index + 1).join("|")})/)` },
      ),
    ),
    forbid("outside-layers", {}, { path: "^src/", pathNot: `^src/(index\\.ts|(${LAYERS.join("|")})/)` }),
    ...Object.entries(CALLS).map(([command, others]) =>
      forbid(
        "between-commands",
        { path: `^src/commands/${command}/` },
        { path: "^src/commands/", pathNot: `^src/commands/(${[command, ...others].join("|")})/` },
      ),
    ),
    forbid("file-circle", {}, { circular: true }),
    { ...forbid("folder-circle", { path: "^src" }, { circular: true }), scope: "folder" },
    // The rule above takes a folder and its subfolders as one. A folder's own files sit above its subfolders.
    forbid("subfolder-to-parent", { path: "^(src/[^/]+)/[^/]+/" }, { path: "^$1/[^/]+$" }),
    forbid("subfolder-to-parent", { path: "^(src/[^/]+/[^/]+)/[^/]+/" }, { path: "^$1/[^/]+$" }),
  ],
  options: { tsPreCompilationDeps: true, tsConfig: { fileName: "tsconfig.json" }, includeOnly: "^src/" },
};
