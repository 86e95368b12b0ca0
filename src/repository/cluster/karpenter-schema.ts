// The fields of Karpenter's kinds that describe nodes. A field of another shape counts as absent; the CRD judges it.
import * as z from "zod";

const tolerant = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const section = <T extends z.ZodRawShape>(shape: T): z.ZodCatch<z.ZodOptional<z.ZodObject<T>>> =>
  tolerant(z.object(shape));

/** An item of another shape keeps its place, so that the indexes of the others stay true. */
const listOf = <T extends z.ZodRawShape>(shape: T): z.ZodCatch<z.ZodArray<ReturnType<typeof section<T>>>> =>
  z.array(section(shape)).catch([]);

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const text = tolerant(scalar);

/** A variable that Flux has not substituted may stand for a whole list. */
const values = z.union([z.array(scalar.catch("")), z.string().transform((one) => [one])]).catch([]);

const numberOrText = tolerant(z.union([z.number(), z.string()]));

const textMap = tolerant(z.record(z.string(), scalar.catch("")));

export const nodePoolSchema = z.object({
  metadata: section({ name: text }),
  spec: section({
    limits: textMap,
    replicas: tolerant(z.number()),
    disruption: section({ consolidationPolicy: text }),
    template: section({
      metadata: section({ labels: textMap }),
      spec: section({
        nodeClassRef: section({ group: text, kind: text, name: text }),
        requirements: listOf({ key: text, operator: text, values, minValues: tolerant(z.number()) }),
        taints: listOf({ key: text, value: text, effect: text }),
        startupTaints: listOf({ key: text, value: text, effect: text }),
      }),
    }),
  }),
});

export const nodeClassSchema = z.object({
  spec: section({
    amiFamily: text,
    amiSelectorTerms: listOf({ alias: text }),
    userData: text,
    networkInterfaces: listOf({ interfaceType: text, networkCardIndex: text }),
    instanceStorePolicy: text,
    kubelet: section({
      maxPods: numberOrText,
      podsPerCore: tolerant(z.number()),
      kubeReserved: textMap,
      systemReserved: textMap,
      evictionHard: textMap,
    }),
    placementGroupSelector: section({ name: text }),
    capacityReservationSelectorTerms: listOf({ id: text }),
    blockDeviceMappings: listOf({
      deviceName: text,
      rootVolume: tolerant(z.boolean()),
      ebs: section({ volumeSize: text, volumeType: text, iops: numberOrText, throughput: numberOrText }),
    }),
  }),
});

export type NodeClassSpec = NonNullable<z.output<typeof nodeClassSchema>["spec"]>;
