// The CSI drivers that storage entries need, and what AWS allows of the storage itself.

/** By the type of an entry. Each name is that of the EKS add-on, and of the chart too. */
export const CSI_DRIVERS = {
  ebs: "aws-ebs-csi-driver",
  "fsx-lustre": "aws-fsx-csi-driver",
  s3: "aws-mountpoint-s3-csi-driver",
} as const;

export const MOUNTPOINT_ACCOUNT = "s3-csi-driver-sa";

/** In GiB. A file system has the smallest size, or a multiple of the step. */
export const LUSTRE_SIZES = { smallest: 1200, step: 2400 } as const;
