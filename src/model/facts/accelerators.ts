// What EC2 says of the accelerators of each family, beyond their number.

/** As Karpenter spells them in its labels. */
export const ACCELERATOR_NAMES = new Map(
  Object.entries({
    "radeon-pro-v520": ["g4ad"],
    "gaudi-hl-205": ["dl1"],
    t4: ["g4dn"],
    t4g: ["g5g"],
    a10g: ["g5"],
    l4: ["g6", "g6f", "gr6", "gr6f"],
    l40s: ["g6e"],
    "rtx-pro-4500": ["g7"],
    "rtx-pro-server-6000": ["g7e"],
    v100: ["p3", "p3dn"],
    a100: ["p4d", "p4de"],
    h100: ["p5"],
    h200: ["p5e", "p5en"],
    b200: ["p6-b200"],
    b300: ["p6-b300"],
    inferentia: ["inf1"],
    inferentia2: ["inf2"],
    trainium: ["trn1", "trn1n"],
    trainium2: ["trn2"],
  }).flatMap(([name, families]) => families.map((family) => [family, name] as const)),
);

/** The cores of one Neuron device. */
export const NEURON_CORES = new Map(Object.entries({ inf1: 4, inf2: 2, trn1: 2, trn1n: 2, trn2: 8, trn2u: 8 }));

export const NEURON_CORE_RESOURCE = "aws.amazon.com/neuroncore";

/** The resources that count an instance type's devices, each with the `device` of the types that have it. */
export const ACCELERATOR_RESOURCES = new Map([
  ["nvidia.com/gpu", "nvidia"],
  ["amd.com/gpu", "amd"],
  ["habana.ai/gaudi", "habana"],
  ["aws.amazon.com/neuron", "neuron"],
  [NEURON_CORE_RESOURCE, "neuron"],
]);
