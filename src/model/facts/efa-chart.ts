// Which instance types each release of the aws-efa-k8s-device-plugin chart lists as supported.

/** The first chart version that lists a family, or a type that came at another time than its family. */
const FIRST_LISTED: Record<string, string> = {
  "v0.4.2":
    "c5n c6a c6gn c6i c6id c6in c7a c7g c7gd c7gn c7i dl1 dl2q g4dn g5 hpc6a hpc7g i3en i4g i4i im4gn inf1 m5dn m5n m5zn m6a m6i m6id m6idn m6in m7a m7g m7gd m7i p3dn p4d p5 r5dn r5n r6a r6i r6id r6idn r6in r7a r7g r7gd r7i r7iz trn1 trn1n vt1 x2idn x2iedn x2iezn",
  "v0.4.4": "hpc6id hpc7a p4de",
  "v0.5.5": "g6 g6e gr6 p5e",
  "v0.5.6": "p5en",
  "v0.5.7": "trn2.48xlarge",
  "v0.5.10": "c7gn.metal c8g c8gd i7ie i8g m8g m8gd p6-b200 r8g r8gd trn2u x8g",
  "v0.5.14": "p6e-gb200",
  "v0.5.16": "trn2-ac trn2u-ac",
  "v0.5.24":
    "c7gd.metal c8a c8gb c8gn c8i c8id f2 g7e hpc8a i7i i8g.metal-48xl i8ge m7gd.metal m8a m8azn m8gb m8gn m8i m8id p5.4xlarge p6-b300 p6e-gb300 r7gd.metal r8a r8gb r8gn r8i r8id trn2 u7i-12tb u7i-6tb u7i-8tb u7in-16tb u7in-24tb u7in-32tb x8aedz x8i",
  "v0.5.26": "c8ib c8in m8ib m8in r8ib r8in",
  "v0.5.27": "m8idb m8idn r8idb r8idn",
  "v0.5.30":
    "c9g c9gd g7 m8ib.metal-48xl m8ib.metal-96xl m8idb.metal-48xl m8idb.metal-96xl m8idn.metal-48xl m8idn.metal-96xl m8in.metal-48xl m8in.metal-96xl m9g m9gd r8ib.metal-48xl r8ib.metal-96xl r8idb.metal-48xl r8idb.metal-96xl r8idn.metal-48xl r8idn.metal-96xl r8in.metal-48xl r8in.metal-96xl",
};

/** The first chart version that no longer lists a type. */
const DROPPED: Record<string, string> = { "dl1.24xlarge": "v0.5.30" };

/** Undefined for a family that no chart in our table lists. */
export function firstEfaChartFor(instanceType: string): string | undefined {
  const listing = (name: string | undefined): string | undefined =>
    Object.entries(FIRST_LISTED).find(([, names]) => names.split(" ").includes(name ?? ""))?.[0];
  return listing(instanceType) ?? listing(instanceType.split(".")[0]);
}

export function efaChartThatDropped(instanceType: string): string | undefined {
  return DROPPED[instanceType];
}
