import { refusal, startOf } from "../../base/located";
import type { Tree } from "../../base/tree";
import { decode, encode } from "../../base/encoding";
import type { PinUpdate, TextEdit } from "./plan";

function editFile(file: string, bytes: Buffer, edits: TextEdit[]): Buffer {
  const decoded = decode(bytes);
  if (!encode(decoded).equals(bytes)) {
    throw refusal(
      "the file is neither UTF-8 nor UTF-16, so an edit would damage it",
      "Save it as UTF-8.",
      startOf(file),
    );
  }
  const parts: string[] = [];
  let done = 0;
  // Several pins may be one piece of text, through an alias or a shared patch.
  const distinct = new Map(edits.map((edit) => [edit.offset, edit]));
  for (const { offset, from, to } of [...distinct.values()].sort((a, b) => a.offset - b.offset)) {
    if (offset < done || !decoded.text.startsWith(from, offset)) throw changedMeanwhile(file);
    parts.push(decoded.text.slice(done, offset), to);
    done = offset + from.length;
  }
  return encode({ ...decoded, text: parts.join("") + decoded.text.slice(done) });
}

function changedMeanwhile(file: string): Error {
  return refusal("the file changed while versions were looked up", "Run the command again.", startOf(file));
}

/** The new bytes of each file that these pins are in. `tree` is the one that the plan was made from. */
export function editsFor(tree: Tree, { pins }: { pins: Pick<PinUpdate, "edits">[] }): Map<string, Buffer> {
  const byFile = new Map<string, TextEdit[]>();
  for (const edit of pins.flatMap((pin) => pin.edits)) {
    const edits = byFile.get(edit.file) ?? [];
    byFile.set(edit.file, edits);
    edits.push(edit);
  }
  return new Map(
    [...byFile].map(([file, edits]) => {
      const bytes = tree.read(file);
      if (!bytes) throw changedMeanwhile(file);
      return [file, editFile(file, bytes, edits)];
    }),
  );
}
