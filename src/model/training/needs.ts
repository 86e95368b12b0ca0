// What storage and queues bring with them, as the settings that a user would otherwise write.
import type { ConfigLocation } from "../cluster/config-location";
import { listBucketStatements } from "../cluster/storage-roles";
import { enabled } from "../config/layers";
import type { AppSettings, ClusterSettings, StorageSettings } from "../config/schema";
import { GROUP_NAME_LABEL } from "../facts/labels";
import { CSI_DRIVERS, MOUNTPOINT_ACCOUNT } from "../facts/storage";

export const KUEUE = "kueue";

/** The add-on takes no tolerations for its controller, so with a tainted system group the apply would wait in vain. */
function addMountpointChart(settings: ClusterSettings): ClusterSettings {
  const written = settings.apps?.[CSI_DRIVERS.s3];
  const own: AppSettings = typeof written === "object" ? written : {};
  const statements = [...listBucketStatements(settings), ...(own.iam?.statements ?? [])];
  // A chart from the user's own repository is not the catalogue's, and its account would get the app's name.
  const iam = { ...(own.repository && { serviceAccount: MOUNTPOINT_ACCOUNT }), ...own.iam, statements };
  return { ...settings, apps: { ...settings.apps, [CSI_DRIVERS.s3]: { ...own, iam } } };
}

function addDriver(scope: ConfigLocation, settings: ClusterSettings, type: StorageSettings["type"]): ClusterSettings {
  if (!type) return settings;
  const driver = CSI_DRIVERS[type];
  const builds = settings.terraform !== false;
  const [addon, app] = [builds ? settings.addons?.[driver] : undefined, settings.apps?.[driver]];
  if (addon || (app && type !== "s3")) return settings;
  const [section, entry] = type === "s3" ? ["apps", app] : ["addons", addon];
  if (entry === false) {
    const message = `${driver} is off, but ${scope.subject} has storage of the type ${type}`;
    scope.warn([section, driver], message, "Remove this line, unless you run that driver in another way.");
    return settings;
  }
  if (type === "s3") return addMountpointChart(settings);
  return builds ? { ...settings, addons: { ...settings.addons, [driver]: {} } } : settings;
}

/** EKS's own label holds a group's name with a random ending, so a flavor needs one of ours. */
function labelQueuedGroups(settings: ClusterSettings): ClusterSettings {
  if (settings.terraform === false) return settings;
  const queued = enabled(settings.queues).flatMap(([, { nodes = [] }]) => nodes);
  const nodeGroups = { ...settings.nodeGroups };
  for (const [name, group] of enabled(nodeGroups).filter(([one]) => queued.includes(one))) {
    nodeGroups[name] = { ...group, labels: { ...group.labels, [GROUP_NAME_LABEL]: name } };
  }
  return { ...settings, nodeGroups };
}

function addKueue(scope: ConfigLocation, settings: ClusterSettings): ClusterSettings {
  if (settings.apps?.[KUEUE] === false) {
    const message = `${KUEUE} is off, but ${scope.subject} has queues`;
    scope.warn(["apps", KUEUE], message, "Remove this line, unless you run Kueue in another way.");
  }
  return { ...settings, apps: { [KUEUE]: {}, ...settings.apps } };
}

export function addNeededSettings(scope: ConfigLocation, written: ClusterSettings): ClusterSettings {
  const types = new Set(enabled(written.storage).map(([, { type }]) => type));
  const settings = [...types].reduce((sum, type) => addDriver(scope, sum, type), written);
  return enabled(written.queues).length > 0 ? labelQueuedGroups(addKueue(scope, settings)) : settings;
}
