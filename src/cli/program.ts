import { Command } from "commander";
import { VERSION } from "../base/build-version";
import { defineBuild } from "./build";
import { defineBump } from "./bump";
import { defineCheck } from "./check";
import { examples, repeatable, type Start } from "./command";
import { defineDiff } from "./diff";
import { defineGenerate } from "./generate";
import { defineInit } from "./init";
import { defineUpgrade } from "./upgrade";

export interface SharedFlags {
  C?: string;
  json?: boolean;
  mirror?: string[];
}

type RunCommand = (flags: SharedFlags, action: Parameters<Start>[0]) => Promise<void>;

export function buildProgram(run: RunCommand): Command {
  const program = new Command("gitops-init")
    .description("Generate, check and update a Flux and Terraform repository for GPU and HPC clusters on Amazon EKS.")
    .version(VERSION)
    .option("-C <dir>", "run as if started in this folder")
    .option("--json", "print one JSON document on stdout")
    .option("--mirror <host=url>", "send requests for a host to another URL (repeatable)", repeatable)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .addHelpText("after", examples("gitops-init init infra --name research --region us-west-2", "gitops-init check"))
    .exitOverride();
  const start: Start = (action) => run(program.opts<SharedFlags>(), action);
  for (const define of [defineInit, defineGenerate, defineCheck, defineDiff, defineBuild, defineBump, defineUpgrade])
    define(program, start);
  return program;
}
