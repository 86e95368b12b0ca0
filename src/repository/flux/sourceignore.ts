import { posix } from "node:path";

/** What source-controller leaves out of every artifact. */
const ALWAYS = `.gitignore .gitmodules .gitattributes *.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/
  .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml
  codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml`.split(/\s+/);

/** The source of a regular expression for a glob, in which only `**` crosses folders. */
export function globSource(glob: string): string {
  return glob.replace(/\*\*\/|\*+|\?|\[[!^]?[\w.-]+\]|\\.|[^\w/]/gsu, (token) => {
    if (token === "**/") return "(?:.*/)?";
    if (token.startsWith("*")) return token === "*" ? "[^/]*" : ".*";
    if (token === "?") return "[^/]";
    if (token.length > 2 && token.startsWith("[")) {
      const set = token.replace("[!", "[^");
      const reversed = [...set.matchAll(/([\w.])-([\w.])/g)].some(([, from = "", to = ""]) => from > to);
      return reversed ? "(?!)" : set;
    }
    return literal(token.replace(/^\\(?=.)/s, ""));
  });
}

export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function patternSource(folder: string, pattern: string): string {
  const glob = pattern.replace(/\/$/, "");
  const start = folder === "." ? "^" : `^${literal(folder)}/`;
  const anywhere = glob.includes("/") ? "" : "(?:.*/)?";
  return `${start}${anywhere}${globSource(glob.replace(/^\//, ""))}${pattern.endsWith("/") ? "/" : "(?:/|$)"}`;
}

const ALWAYS_IGNORED = new RegExp(
  `(?:^|/)(?:${ALWAYS.map((glob) => globSource(glob) + (glob.endsWith("/") ? "" : "$")).join("|")})`,
);

/** The paths that reach Flux. Unlike in git, a later `!` pattern can bring back a file from an ignored folder. */
export function withoutIgnored(paths: string[], textOf: (path: string) => string): string[] {
  const rules = paths
    .filter((path) => path === ".sourceignore" || path.endsWith("/.sourceignore"))
    .sort((a, b) => a.length - b.length)
    .flatMap((file) =>
      textOf(file)
        .split("\n")
        .map((line) => line.trimEnd())
        .filter((line) => line && !line.startsWith("#"))
        .map((line) => ({
          keep: line.startsWith("!"),
          test: new RegExp(patternSource(posix.dirname(file), line.replace(/^!/, ""))),
        })),
    );
  return paths.filter((path) => rules.findLast((rule) => rule.test.test(path))?.keep ?? !ALWAYS_IGNORED.test(path));
}
