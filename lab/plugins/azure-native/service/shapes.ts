// Entries as Azure's API gives them.
import path from "node:path";
import type { Properties } from "../../framework";
import { attachmentOf, dataDisksOf } from "../disks";
import { all, type Entry } from "../store";

const outer = ["id", "name", "location", "tags", "sku", "zones"];
const isNamedList = (value: unknown): value is Properties[] =>
  Array.isArray(value) && value.every((item) => item?.name);

/** Puts back the level `properties`, which Pulumi flattens. */
function nest(flat: Properties): Properties & { properties: Properties } {
  const entries = Object.entries(flat).map(([key, value]): [string, unknown] => [
    key,
    isNamedList(value) ? value.map((part) => nest({ id: `${flat.id}/${key}/${part.name}`, ...part })) : value,
  ]);
  const properties = Object.fromEntries(entries.filter(([key]) => !outer.includes(key)));
  return { ...Object.fromEntries(entries.filter(([key]) => outer.includes(key))), properties };
}

function particulars(entry: Entry, isExpanded: boolean): Properties {
  switch (entry.kind) {
    case "runCommand":
      return { protectedParameters: undefined, instanceView: isExpanded ? entry.hidden.instanceView : undefined };
    case "virtualMachine": {
      const vm = entry as Entry<"virtualMachine">;
      const { storageProfile, osProfile } = vm.inputs;
      return {
        storageProfile: { ...storageProfile, dataDisks: dataDisksOf(vm) },
        osProfile: { computerName: osProfile.computerName },
      };
    }
    case "securityGroup":
      return {
        securityRules: all("securityRule", entry.id).map(({ inputs }) => ({
          ...inputs,
          name: inputs.securityRuleName,
        })),
      };
    default:
      return {};
  }
}

export function describe(entry: Entry, isExpanded = false): Properties {
  const { id, outputs } = entry;
  const inputs: Properties = entry.inputs;
  const named = { id, name: path.basename(id) };
  if (inputs.properties) {
    const managedBy = entry.kind === "disk" ? attachmentOf(entry as Entry<"disk">)?.vm : undefined;
    const diskState = entry.kind === "disk" ? (managedBy ? "Attached" : "Unattached") : undefined;
    return { ...inputs, ...named, managedBy, properties: { ...inputs.properties, ...outputs, diskState } };
  }
  const shaped = nest({ ...inputs, ...outputs, ...named, ...particulars(entry, isExpanded) });
  // A parameter has a name, but is no part of the resource.
  return { ...shaped, properties: { ...shaped.properties, parameters: inputs.parameters } };
}
