// Updates src/model/facts/instance-types.json from the output of `aws ec2 describe-instance-types`.
// No region offers every type, so types and figures that the input lacks are kept. A new type is listed under
// `added`, which keeps it from changing the nodes of a running cluster.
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

/** EC2 counts a share of a GPU as none, lists Trainium3 among GPUs, and gives no count for trn2u. */
function countDevices({ GpuInfo, NeuronInfo }) {
  const [device] = NeuronInfo?.NeuronDevices ?? GpuInfo?.Gpus ?? [];
  return device?.Count || device?.GpuPartitionSize;
}

/** The cards are left out when they are the first ones. Older versions of the AWS CLI do not print a card's types. */
function describeEfa({ EfaSupported, EfaInfo, MaximumNetworkCards: cards = 1, NetworkCards = [] }) {
  if (!EfaSupported) return [];
  const count = EfaInfo?.MaximumEfaInterfaces ?? 1;
  const capable = NetworkCards.filter(({ InterfaceTypes }) => InterfaceTypes?.includes("efa-only"));
  if (capable.length === 0 && count < cards) return undefined;
  const chosen = capable.map((card) => card.NetworkCardIndex).slice(0, count);
  return chosen.some((card, index) => card !== index) ? [count, cards, chosen] : [count, cards];
}

function add(table, type) {
  const { InstanceType, ProcessorInfo, VCpuInfo, MemoryInfo, NetworkInfo = {}, GpuInfo, NeuronInfo } = type;
  const supported = ProcessorInfo.SupportedArchitectures;
  const arch = supported.map((name) => ARCHITECTURES[name]).find(Boolean) ?? supported[0];
  const [family, size] = InstanceType.split(".");
  const neuron = NeuronInfo !== undefined || /^(inf|trn)\d/.test(family);
  const device = neuron ? "neuron" : GpuInfo?.Gpus?.[0]?.Manufacturer?.toLowerCase();
  const { sizes = {}, added } = table[family] ?? {};
  const known = sizes[size];
  const efa = describeEfa(NetworkInfo);
  if (!efa) throw new Error(`the input does not say which cards of ${InstanceType} take EFA; use a newer AWS CLI`);
  const figures = [
    VCpuInfo.DefaultVCpus,
    MemoryInfo?.SizeInMiB,
    NetworkInfo.NetworkCards?.[NetworkInfo.DefaultNetworkCardIndex ?? 0]?.MaximumNetworkInterfaces,
    NetworkInfo.Ipv4AddressesPerInterface,
    countDevices(type),
  ].map((figure, index) => figure ?? known?.[index] ?? null);
  const row = [...figures, ...efa];
  while (row.at(-1) === null) row.pop();
  table[family] = { arch, device, added: known ? added : [...(added ?? []), size], sizes: { ...sizes, [size]: row } };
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
