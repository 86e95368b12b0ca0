// A merge base has no slot for a version that only the config decides, so its line must move with the version.
import { decode } from "../../base/encoding";
import type { Tree } from "../../base/tree";
import { basePath, sealLine, unsealLine } from "../../model/layout/bases";
import type { Slot } from "../declared/kustomize/typed";

function listLinesWith(tree: Tree, file: string, version: string): Slot[] {
  const { text } = decode(tree.read(file) ?? Buffer.alloc(0));
  return [...text.matchAll(/^.*/gm)].flatMap(({ 0: line, index }, number) =>
    line.includes(`"${version}"`) ? { file, line: number + 1, column: 1, text: line, offset: index, bare: false } : [],
  );
}

/** The sealed line that `generate` wrote for a version in one of its files. Undefined once a hand edit hides which it is. */
export function findBaseLine(tree: Tree, { file, text, offset = 0 }: Slot): Slot | undefined {
  const [written, recorded] = [listLinesWith(tree, file, text), listLinesWith(tree, basePath(file), text)];
  const line = recorded[written.findLastIndex((one) => (one.offset ?? 0) <= offset)];
  return written.length === recorded.length && line?.text === sealLine(unsealLine(line?.text ?? "")) ? line : undefined;
}
