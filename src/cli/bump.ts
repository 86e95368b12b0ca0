import { refusal } from "../report/located";
import type { DefineCommand } from "./command";

export const defineBump: DefineCommand = (program, start) => {
  program.command("bump").action(() =>
    start(() => {
      throw refusal("bump is not built yet", "");
    }),
  );
};
