#!/usr/bin/env node
import { bundle } from "./load";

void bundle.main(process.argv.slice(2)).then((code) => (process.exitCode = code));
