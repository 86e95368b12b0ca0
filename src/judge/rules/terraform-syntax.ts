import { findConflictMarker } from "../../base/conflict-markers";
import { readText } from "../../base/tree";
import type { Rules } from "../subject/rule";

/** Only conflict markers prove that Terraform would refuse a file. Our parser may be at fault for the rest. */
export const terraformSyntaxRules: Rules = async ({ repository, declared }, report) => {
  for (const { file, line, column, message } of (await declared.terraform()).problems) {
    const marker = findConflictMarker(readText(repository.run.tree, file) ?? "");
    if (marker === undefined) report.skip(`${file}:${line}:${column}`, message);
    else {
      const at = { file, line: marker, column: 1 };
      report.find("terraform-invalid", at, "git has left conflict markers in this file", "Finish the merge in it.");
    }
  }
};
