import { refusal } from "../report/located";
import type { DefineCommand } from "./command";

export const defineInit: DefineCommand = (program, start) => {
  program.command("init").action(() =>
    start(() => {
      throw refusal("init is not built yet", "");
    }),
  );
};
