import { dig } from "../../base/data";
import { RENDER_CODES } from "../../repository/change/omissions";
import { describeUnreadDefaults } from "../../repository/render";
import type { Rules } from "../subject/rule";
import { unknownValues } from "../values/unknown";

export const valueRules: Rules = ({ rendered }, report) => {
  for (const { release, chart } of rendered) {
    const { object } = release;
    const unread = describeUnreadDefaults(chart);
    if (unread) {
      report.skip(`the values of ${object.id}`, unread, RENDER_CODES.unread);
      continue;
    }
    for (const { path, meant } of unknownValues(chart, release.values)) {
      const inline = dig(object.value, "spec", "values", ...path) !== undefined;
      report.find(
        "values-unknown",
        object.at(inline ? ["spec", "values", ...path] : ["spec", "valuesFrom"]),
        `chart ${chart.name} has no value "${path.join(".")}"${inline ? "" : " (set through valuesFrom)"}, so Helm ignores it`,
        meant.length > 0
          ? `Did you mean ${meant.map((key) => `"${key}"`).join(" or ")}?`
          : `Remove it, or look for its new name in the values.yaml of version ${chart.version}.`,
      );
    }
  }
};
