// The build runs this once, in an empty folder, to save the bytecode of the commands that must start fastest.
import { bundle, saveBytecode } from "./load";

const COMMANDS = [["init", "--name", "warm-up", "--region", "us-west-2"], ["generate"]];

async function warmUp(): Promise<void> {
  for (const args of COMMANDS) {
    if ((await bundle.main(args)) !== 0) throw new Error(`the build cannot run ${args.join(" ")}`);
  }
  saveBytecode();
}

void warmUp();
