import type { RenderFailure } from "../render/model";
import type { Omission } from "./model";

/** The code of each way in which a release can fail to render. */
export const RENDER_CODES: Record<Exclude<RenderFailure["cause"], "unresolved">, string> = {
  "not-found": "missing-chart",
  download: "download-failed",
  private: "private-chart",
  template: "render-failed",
  unread: "chart-unread",
};

/** With these, the change itself was compared. */
const REMARKS = ["applied-by-hand", "chart-digest", "risks-unjudged", "no-root"];

export const leavesChangeUnread = ({ code }: Omission): boolean => !REMARKS.includes(code);
