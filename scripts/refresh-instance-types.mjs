// Updates src/model/facts/instance-types.json from the output of `aws ec2 describe-instance-types`.
// No region offers every type, so types that the input lacks are kept.
//
//   aws ec2 describe-instance-types --region us-east-1 --output json > us-east-1.json
//   node scripts/refresh-instance-types.mjs us-east-1.json [MORE.json] [--table FILE]
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const ARCHITECTURES = { x86_64: "amd64", arm64: "arm64" };

function typesIn(file) {
  const { InstanceTypes } = JSON.parse(readFileSync(file === "-" ? 0 : file, "utf8"));
  if (!Array.isArray(InstanceTypes)) throw new Error(`${file} is not the JSON output of describe-instance-types`);
  return InstanceTypes;
}

function add(table, { InstanceType, ProcessorInfo, VCpuInfo, NetworkInfo = {}, GpuInfo, NeuronInfo }) {
  const supported = ProcessorInfo.SupportedArchitectures;
  const arch = supported.map((name) => ARCHITECTURES[name]).find(Boolean) ?? supported[0];
  const [family, size] = InstanceType.split(".");
  const neuron = NeuronInfo !== undefined || /^(inf|trn)\d/.test(family);
  const device = neuron ? "neuron" : GpuInfo?.Gpus?.[0]?.Manufacturer?.toLowerCase();
  const efa = NetworkInfo.EfaSupported
    ? [NetworkInfo.EfaInfo?.MaximumEfaInterfaces ?? 1, NetworkInfo.MaximumNetworkCards ?? 1]
    : [];
  table[family] = { arch, device, sizes: { ...table[family]?.sizes, [size]: [VCpuInfo.DefaultVCpus, ...efa] } };
}

/** One family a line, with its sizes from small to large. */
function print(table) {
  const lines = Object.keys(table)
    .sort()
    .map((family) => {
      const sizes = Object.entries(table[family].sizes).sort(([a, [x]], [b, [y]]) => x - y || (a < b ? -1 : 1));
      return `"${family}": ${JSON.stringify({ ...table[family], sizes: Object.fromEntries(sizes) })}`;
    });
  return `{\n${lines.join(",\n")}\n}\n`;
}

try {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { table: { type: "string" } } });
  if (positionals.length === 0) throw new Error("name one or more JSON files, or - for standard input");
  const path = values.table ?? fileURLToPath(new URL("../src/model/facts/instance-types.json", import.meta.url));
  const table = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
  const types = positionals.flatMap(typesIn);
  for (const type of types) add(table, type);
  writeFileSync(`${path}.new`, print(table));
  renameSync(`${path}.new`, path);
  console.log(`Read ${types.length} instance types; the table has ${Object.keys(table).length} families.`);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 2;
}
