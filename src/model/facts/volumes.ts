// What EBS accepts. The ranges are those of EC2's API model, and the ratios those of the EBS User Guide.

export interface VolumeLimits {
  largestGiB: number;
  /** Undefined for a type that has no IOPS setting. */
  iops?: { least: number; most: number; perGiB: number };
}

export const VOLUME_LIMITS: ReadonlyMap<string, VolumeLimits> = new Map([
  ["gp2", { largestGiB: 16_384 }],
  ["gp3", { largestGiB: 65_536, iops: { least: 3000, most: 80_000, perGiB: 500 } }],
  ["io1", { largestGiB: 16_384, iops: { least: 100, most: 64_000, perGiB: 50 } }],
  ["io2", { largestGiB: 65_536, iops: { least: 100, most: 256_000, perGiB: 1000 } }],
  ["standard", { largestGiB: 1024 }],
]);

export const GP3_BASELINE_IOPS = 3000;

/** In MiB/s. */
export const GP3_THROUGHPUT = { least: 125, most: 2000 } as const;
