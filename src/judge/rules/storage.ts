// Claims that get no volume, and volumes that pods cannot reach.
import { dig, groupBy, listAt, mapAt, textAt, textsAt, type KeyPath } from "../../base/data";
import { parseQuantity } from "../../model/cluster/quantity";
import { findObject, reportAbsence } from "../objects/absence";
import { listOfKind, listPods, type AppliedObject } from "../objects/applied";
import { findAll, isSet } from "../objects/checks";
import { listClaims, type Claim } from "../objects/claims";
import { isOnEks, isSelfContained, measureCoverage } from "../objects/outside";
import { ADDON_CLASS, IN_TREE_EBS, isEbs, judgeDriver, mayHaveAddonClass } from "../objects/storage-drivers";
import type { Report, Rules, Subject } from "../subject/rule";

const findNamed = (subject: Subject, kind: string, name: string): AppliedObject | undefined =>
  findObject(subject, { kind, namespace: undefined, name });

const isDefaultClass = ({ object }: AppliedObject): boolean =>
  Object.entries(mapAt(object.value, "metadata", "annotations")).some(
    ([key, value]) => key.endsWith("kubernetes.io/is-default-class") && value !== "false",
  );

const findDefaultClass = (subject: Subject): AppliedObject | undefined =>
  listOfKind(subject, "StorageClass").find(isDefaultClass);

const readVolumeClass = ({ object }: AppliedObject): string => textAt(object.value, "spec", "storageClassName") ?? "";

function readProvisioner(
  subject: Subject,
  { className = findDefaultClass(subject)?.object.name ?? "" }: Claim,
): string | undefined {
  const written = textAt(findNamed(subject, "StorageClass", className)?.object.value, "provisioner");
  return written ?? (className === "gp2" ? IN_TREE_EBS : undefined);
}

interface DriverUse {
  user: AppliedObject;
  path: KeyPath;
  driver: string;
}

function reportDriver(subject: Subject, { user, path, driver }: DriverUse, report: Report): void {
  const lack = judgeDriver(subject, driver);
  if (!lack) return;
  if ("unread" in lack)
    return report.skip(`CSIDriver/${driver}`, `it is not in the repository, and ${lack.unread}`, "reference");
  report.find(
    "storage-driver-missing",
    user.at(path),
    `${user.object.id} needs the driver ${lack.problem}`,
    lack.fix,
    lack.severity,
  );
}

/** Each is a field of the claim, with what the volume has instead. */
function* compareToVolume(subject: Subject, claim: Claim, volume: AppliedObject): Generator<[KeyPath, string]> {
  const [{ spec, className = findDefaultClass(subject)?.object.name ?? "" }, offered] = [
    claim,
    volume.object.value.spec,
  ];
  if (className !== readVolumeClass(volume))
    yield [["storageClassName"], `its class is "${className}", and the volume's is "${readVolumeClass(volume)}"`];
  const lacking = textsAt(spec, "accessModes").find((mode) => !textsAt(offered, "accessModes").includes(mode));
  if (lacking) yield [["accessModes"], `the volume does not offer ${lacking}`];
  const [wanted = 0, size = Infinity] = [dig(spec, "resources", "requests"), dig(offered, "capacity")].map((amounts) =>
    parseQuantity(dig(amounts, "storage")),
  );
  if (wanted > size) yield [["resources", "requests", "storage"], "it asks for more than the volume's capacity"];
}

function judgeBinding(subject: Subject, claim: Claim, volume: AppliedObject, report: Report): void {
  const { applied, path } = claim;
  // A volume that names its claim is bound to it whatever either says.
  if (isSet(volume.object.value, "spec", "claimRef")) return;
  for (const [field, reason] of compareToVolume(subject, claim, volume)) {
    if (reason.includes("${")) continue;
    // A default class that we do not see may be the volume's.
    const isDoubtful = field[0] === "storageClassName" && claim.className === undefined && !findDefaultClass(subject);
    const message = `${applied.object.id} cannot bind to ${volume.object.id}: ${reason}`;
    const fix =
      field[0] === "storageClassName"
        ? `Set \`storageClassName: "${readVolumeClass(volume)}"\`.`
        : "Make the two agree.";
    report.find("claim-unbound", applied.at([...path, ...field]), message, fix, isDoubtful ? "warning" : "error");
  }
}

function judgeClassless(subject: Subject, { applied, path }: Claim, report: Report): void {
  if (findDefaultClass(subject)) return;
  const { unread, severity } = measureCoverage(
    subject,
    (release) => !isSelfContained(release) && release.chartName !== "nvidia-device-plugin",
  );
  if (!isOnEks(subject) || unread || mayHaveAddonClass(subject))
    return report.skip(
      "claim-unbound",
      "a claim has no class, and the repository does not tell the default one",
      "reference",
    );
  const [other] = listOfKind(subject, "StorageClass");
  report.find(
    "claim-unbound",
    applied.at([...path, "storageClassName"]),
    `${applied.object.id} asks for a volume without a class, and EKS has had no default class since 1.30`,
    `${other ? `Set \`storageClassName: ${other.object.name}\`, or annotate that class` : "Add a StorageClass, and annotate it"} \`storageclass.kubernetes.io/is-default-class: "true"\`.`,
    severity,
  );
}

function judgeClaim(subject: Subject, claim: Claim, uses: DriverUse[], report: Report): void {
  const { applied, path, spec, className } = claim;
  const volumeName = textAt(spec, "volumeName");
  if (volumeName) {
    const volume = findNamed(subject, "PersistentVolume", volumeName);
    if (volume) return judgeBinding(subject, claim, volume, report);
    const reference = { kind: "PersistentVolume", namespace: undefined, name: volumeName, keys: [] };
    return reportAbsence(subject, applied, { ...reference, need: "private", path: [...path, "volumeName"] }, report);
  }
  // A volume that is made by hand needs no class of the name that it and its claim share.
  if (
    className === "" ||
    listOfKind(subject, "PersistentVolume").some((one) => readVolumeClass(one) === (className ?? ""))
  )
    return;
  const at = [...path, "storageClassName"];
  if (className === undefined) judgeClassless(subject, claim, report);
  else if (
    !findNamed(subject, "StorageClass", className) &&
    !(className === ADDON_CLASS && mayHaveAddonClass(subject))
  ) {
    const reference = { kind: "StorageClass", namespace: undefined, name: className, keys: [] };
    reportAbsence(subject, applied, { ...reference, need: "needed", path: at }, report);
  }
  const provisioner = readProvisioner(subject, claim);
  if (provisioner) uses.push({ user: applied, path: at, driver: provisioner });
  const shared = textsAt(spec, "accessModes").find((mode) => mode.endsWith("Many"));
  if (shared && isEbs(provisioner) && textAt(spec, "volumeMode") !== "Block") {
    const message = `${applied.object.id} asks for ${shared}, which an EBS file system cannot give`;
    report.find(
      "claim-unbound",
      applied.at([...path, "accessModes"]),
      message,
      "Use ReadWriteOnce, or a class of EFS or FSx.",
    );
  }
}

function judgeBindingMode(storageClass: AppliedObject, report: Report): void {
  const { id, value } = storageClass.object;
  const isImmediate = (textAt(value, "volumeBindingMode") ?? "Immediate") === "Immediate";
  if (!isImmediate || !isEbs(textAt(value, "provisioner")) || listAt(value, "allowedTopologies").length > 0) return;
  report.find(
    "volume-unreachable",
    storageClass.at(["volumeBindingMode"]),
    `${id} makes each volume before its pod is scheduled, so it may be in a zone where the pod cannot run`,
    "Set `volumeBindingMode: WaitForFirstConsumer`. The field cannot change, so the class must be made anew.",
  );
}

function judgeSharing(subject: Subject, claims: Claim[], report: Report): void {
  for (const { applied, path, spec, template } of listPods(subject)) {
    if ((template.replicas ?? 1) < 2 || isSet(spec, "affinity", "podAffinity")) continue;
    for (const [at, name] of findAll(spec, "volumes.*.persistentVolumeClaim.claimName")) {
      const id = `PersistentVolumeClaim/${applied.object.namespace}/${String(name)}`;
      const claim = claims.find((one) => one.applied.object.id === id);
      if (
        !claim ||
        !isEbs(readProvisioner(subject, claim)) ||
        textsAt(claim.spec, "accessModes").includes("ReadWriteMany")
      )
        continue;
      const message = `${applied.object.id} runs ${template.replicas} pods on the claim "${String(name)}", whose EBS volume attaches to one node`;
      report.find(
        "volume-unreachable",
        applied.at([...path, ...at]),
        message,
        "Give each pod its own claim, or use EFS or FSx.",
      );
    }
  }
}

export const storageRules: Rules = (subject, report) => {
  const claims = listClaims(subject);
  const uses: DriverUse[] = [];
  for (const claim of claims) judgeClaim(subject, claim, uses, report);
  if (claims.length > 0) judgeSharing(subject, claims, report);
  for (const storageClass of listOfKind(subject, "StorageClass")) judgeBindingMode(storageClass, report);
  for (const volume of listOfKind(subject, "PersistentVolume")) {
    const path = ["spec", "csi", "driver"];
    uses.push({ user: volume, path, driver: textAt(volume.object.value, ...path) ?? "" });
  }
  // A driver that is missing is one fault, however many volumes need it.
  for (const [first] of groupBy(uses, ({ driver }) => driver).values()) reportDriver(subject, first, report);
};
