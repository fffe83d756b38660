import path from "node:path";
import type { Properties } from "../../framework";
import { attach, detachAllBut } from "../disks";
import * as schemas from "../inputs";
import { put } from "../resource-manager";
import { type Entry, find, get, parentOf } from "../store";
import { type Body, notImplemented, type Reply, type Request } from "./http";
import { accept, overtake } from "./operations";
import { describe } from "./shapes";

function runCommand(request: Request, id: string): Reply {
  const { properties, ...rest } = request.body;
  const { resourceGroupName, vmName } = get<"virtualMachine">(parentOf(id)).inputs;
  const inputs = schemas.runCommand.parse({
    ...rest,
    ...properties,
    resourceGroupName,
    vmName,
    runCommandName: path.basename(id),
  });
  return accept(request, put("runCommand", id, inputs), { id, properties: { provisioningState: "Creating" } });
}

/** The driver sends the disks and nothing else. */
async function dataDisks(id: string, body: Body): Promise<Entry> {
  const vm = get<"virtualMachine">(id);
  const listed =
    schemas.virtualMachine.shape.storageProfile.shape.dataDisks.parse(
      (body.properties?.storageProfile as Properties).dataDisks,
    ) ?? [];
  overtake(vm.id);
  await detachAllBut(vm, listed);
  for (const disk of listed) if (!disk.toBeDetached) await attach(vm, disk);
  return vm;
}

function securityGroup(id: string, body: Body): Promise<Entry> {
  const given = ([, value]: [string, unknown]): boolean => !Array.isArray(value) || value.length > 0;
  const securityRules = (body.properties?.securityRules as Body[]).map(({ name, properties = {} }) => ({
    name,
    ...Object.fromEntries(Object.entries(properties).filter(given)),
  }));
  return put("securityGroup", id, schemas.securityGroup.parse({ ...get(id).inputs, securityRules }));
}

async function backendPool(id: string, body: Body): Promise<object> {
  const balancer = get<"serviceBalancer">(parentOf(id));
  const name = path.basename(id);
  const others = balancer.inputs.properties.backendAddressPools.filter((pool) => pool.name !== name);
  const properties = { ...balancer.inputs.properties, backendAddressPools: [...others, { ...body, name }] };
  await put("serviceBalancer", balancer.id, schemas.serviceBalancer.parse({ ...balancer.inputs, properties }));
  return { ...body, id, name };
}

const ownKinds = { publicIPAddresses: "serviceAddress", loadBalancers: "serviceBalancer", disks: "disk" } as const;

export async function write(request: Request): Promise<Reply> {
  const { method, url, body } = request;
  const old = find(url.pathname);
  const id = old?.id ?? url.pathname;
  const type = path.basename(path.dirname(id));
  if (type === "runCommands") return runCommand(request, id);
  if (type === "virtualMachines") return { body: describe(await dataDisks(id, body)) };
  if (type === "networkSecurityGroups") return { body: describe(await securityGroup(id, body)) };
  if (type === "backendAddressPools") return { body: await backendPool(id, body) };
  const kind = ownKinds[type as keyof typeof ownKinds];
  // A write to one of Pulumi's own balancers or addresses ends here too.
  if (!kind || (old && old.kind !== kind)) throw notImplemented(request);
  const was: Body = method === "PATCH" ? get(id).inputs : {};
  const inputs = schemas[kind].parse({ ...was, ...body, properties: { ...was.properties, ...body.properties } });
  return { body: describe(await put(kind, id, inputs)) };
}
