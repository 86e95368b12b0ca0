// A cluster's storage entries, with everything decided.

/** A StorageClass. */
export interface EbsStorage {
  type: "ebs";
  name: string;
  isDefault: boolean;
}

export interface LustreStorage {
  type: "fsx-lustre";
  name: string;
  namespaces: string[];
  /** In GiB. */
  size: number;
  zone: string;
  /** In MB/s for each TiB. */
  throughput: number;
}

export interface S3Storage {
  type: "s3";
  name: string;
  namespaces: string[];
  bucket: string;
  readOnly: boolean;
}

export type Storage = EbsStorage | LustreStorage | S3Storage;
