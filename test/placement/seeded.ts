// Seeded pods whose sizes lie around the limits of given instance types.
import fc from "fast-check";
import { container, EFA, GPU } from "./pods";

/** In millicores, MiB, GiB of disk and devices. */
export interface Limits {
  cpu: number;
  memory: number;
  disk: number;
  gpus: number;
  efa: number;
}

/** Most amounts are just below or above the limit, or on it. `margin` is about as far as an answer may be in doubt. */
function around(limit: number, margin: number) {
  const offsets = fc.oneof(
    { weight: 2, arbitrary: fc.constantFrom(0, 1) },
    { weight: 4, arbitrary: fc.integer({ min: -3 * margin, max: -margin }) },
    { weight: 2, arbitrary: fc.integer({ min: 1, max: 2 * margin }) },
    { weight: 1, arbitrary: fc.integer({ min: -limit, max: 0 }) },
  );
  return offsets.map((offset) => Math.max(1, limit + offset));
}

const sometimes = <T>(value: fc.Arbitrary<T>, weight = 1) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight, arbitrary: value });

/** The containers of a pod, between which its CPU is divided in each of the ways that the scheduler adds up. */
export function seedContainers({ cpu, memory, disk, gpus, efa }: Limits, memoryMargin: number) {
  const devices = (count: number) => sometimes(fc.constantFrom(Math.max(1, count), 1, count + 1), count > 0 ? 3 : 1);
  return fc
    .record({
      cpu: sometimes(around(cpu, 200), 4),
      memory: sometimes(around(memory, memoryMargin), 2),
      disk: sometimes(around(disk, Math.ceil(disk / 12))),
      gpus: devices(gpus),
      efa: efa > 0 ? devices(efa) : fc.constant(undefined),
      layout: fc.constantFrom("one", "two", "init", "sidecar"),
    })
    .map((asked) => {
      const total = asked.cpu ?? 2;
      const share = { one: 0, two: total >> 1, init: total, sidecar: total >> 2 }[asked.layout];
      const limits = {
        cpu: `${asked.layout === "init" ? total >> 1 : total - share}m`,
        memory: asked.memory && `${asked.memory}Mi`,
        "ephemeral-storage": asked.disk && `${asked.disk}Gi`,
        [GPU]: asked.gpus,
        [EFA]: asked.efa,
      };
      const other = container({ cpu: `${share}m` }, "other");
      const inits = { init: [other], sidecar: [{ ...other, restartPolicy: "Always" }] };
      const spec = {
        containers: [container(limits), ...(asked.layout === "two" ? [other] : [])],
        initContainers: inits[asked.layout as keyof typeof inits],
      };
      return JSON.parse(JSON.stringify(spec)) as object;
    });
}
