import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Tree } from "../../base/tree";
import { byText } from "../../base/data";
import { isState } from "../../model/layout/paths";
import { readSaved } from "./text/saved-text";
import type { JournalStep } from "../../repository/write/journal";

/** A unified diff of the steps outside the state. */
export function patchOf(tree: Tree, steps: JournalStep[]): string {
  const shown = steps.filter(({ path }) => !isState(path)).sort((a, b) => byText(a.path, b.path));
  return shown
    .map(({ path, content }) => {
      const before = tree.read(path);
      const [from = "", to = ""] = [before, content].map((bytes) => bytes && readSaved(bytes).text);
      const [oldName, newName] = [before ? `a/${path}` : "/dev/null", content ? `b/${path}` : "/dev/null"];
      const layout = { context: 3, headerOptions: FILE_HEADERS_ONLY };
      return createTwoFilesPatch(oldName, newName, from, to, undefined, undefined, layout);
    })
    .join("");
}
