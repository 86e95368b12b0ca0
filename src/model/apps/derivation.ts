import type { DataMap } from "../../base/data";
import type { ConfigLocation } from "../cluster/config-location";
import type { Infrastructure } from "../cluster/model";

/**
 * Completes an app's declared values with what data cannot say, such as a value that follows from the user's `own`.
 * `scope` is the app's place in the config.
 */
export type Derivation = (declared: DataMap, own: DataMap, cluster: Infrastructure, scope: ConfigLocation) => DataMap;
