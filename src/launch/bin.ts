#!/usr/bin/env node
import { bundle } from "./load";

process.exitCode = await bundle.main(process.argv.slice(2));
