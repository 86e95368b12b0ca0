import { refusal } from "../report/located";
import type { DefineCommand } from "./command";

export const defineGenerate: DefineCommand = (program, start) => {
  program.command("generate").action(() =>
    start(() => {
      throw refusal("generate is not built yet", "");
    }),
  );
};
