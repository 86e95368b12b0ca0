#!/usr/bin/env node
import { codeOf } from "../report/located";
import { main } from "./main";

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error) => {
  if (codeOf(error) !== "EPIPE") throw error;
});

process.exitCode = await main(process.argv.slice(2));
