import { refusal } from "../report/located";
import type { DefineCommand } from "./command";

export const defineCheck: DefineCommand = (program, start) => {
  program.command("check").action(() =>
    start(() => {
      throw refusal("check is not built yet", "");
    }),
  );
};
