import { refusal } from "../report/located";
import type { DefineCommand } from "./command";

export const defineDiff: DefineCommand = (program, start) => {
  program.command("diff").action(() =>
    start(() => {
      throw refusal("diff is not built yet", "");
    }),
  );
};
