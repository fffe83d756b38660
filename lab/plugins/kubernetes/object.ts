import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { hasUnknown, type Context, type Properties, type ResourceType, type Stored } from "../framework";
import { isNotFound, type Api } from "./api";
import { reachableApi, type Cluster } from "./cluster";
import { checkObject, diffObject, liveInputs, metadataOf } from "./inputs";
import { pathOf, type Kind } from "./kinds";

const deletionTimeoutMs = 5 * 60_000;

/** One kind of Kubernetes object, or its Patch, kept by server-side apply. */
export function objectResource(kind: Kind, cluster: Cluster): ResourceType {
  const { settings } = cluster;
  const pathTo = (object: Properties): string => pathOf(kind, metadataOf(object).name!, metadataOf(object).namespace);

  async function apply(inputs: Properties, usualManager: string, { preview }: Context): Promise<Properties> {
    if (preview && (cluster.api === undefined || hasUnknown(inputs))) return inputs;
    const { annotations = {} } = metadataOf(inputs);
    const manager = annotations["pulumi.com/patchFieldManager"] ?? usualManager;
    const force = settings.enablePatchForce || annotations["pulumi.com/patchForce"] === "true";
    try {
      const live = await reachableApi(cluster).apply(pathTo(inputs), inputs, { manager, force, dryRun: preview });
      return { ...live, __fieldManager: manager };
    } catch (error) {
      // Its namespace may be part of the same preview.
      if (preview && isNotFound(error)) return inputs;
      throw error;
    }
  }

  function isForgotten({ log }: Context): boolean {
    if (cluster.api !== undefined || !settings.deleteUnreachable) return false;
    log.warn(`configured Kubernetes cluster is unreachable: ${cluster.problem}. Dropping the resource from the state.`);
    return true;
  }

  return {
    check: (news, olds, { name }) => checkObject(kind, cluster, news, olds, name),
    diff: ({ inputs }, news) => diffObject(kind, cluster, inputs, news),

    async create(inputs, context) {
      const { name, namespace } = metadataOf(inputs);
      const id = kind.namespaced ? `${namespace}/${name}` : name!;
      if (context.preview && (kind.patch || hasUnknown(inputs))) return { id, outputs: inputs };
      const exists = !kind.patch && (await cluster.api?.find(pathTo(inputs))) !== undefined;
      // A preview has not deleted the object that this one replaces.
      if (exists && context.preview) return { id, outputs: inputs };
      if (exists && !settings.upsertExistingObjects) {
        throw new Error(`${kind.kind.toLowerCase()}s "${name}" already exists`);
      }
      return { id, outputs: await apply(inputs, `pulumi-kubernetes-${randomBytes(4).toString("hex")}`, context) };
    },

    update: (stored, news, context) => apply(news, managerOf(stored), context),

    async read(stored, context) {
      if (isForgotten(context)) return undefined;
      const live = await reachableApi(cluster).find(pathTo(stored.inputs));
      if (live === undefined) return undefined;
      const outputs = { ...live, __fieldManager: managerOf(stored) };
      return { id: stored.id, inputs: liveInputs(stored.inputs, live), outputs };
    },

    async delete(stored, context) {
      if (isForgotten(context)) return;
      const [api, path] = [reachableApi(cluster), pathTo(stored.inputs)];
      if ((await api.find(path)) === undefined) return;
      if (!kind.patch) return deleteAndWait(api, path, context.signal);
      // Applying no fields gives up the patch's own. It does not bring back the values from before.
      const { name, namespace } = metadataOf(stored.inputs);
      const nothing = { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name, namespace } };
      await api.apply(path, nothing, { manager: managerOf(stored), force: false, dryRun: false });
    },
  };
}

function managerOf({ outputs }: Stored): string {
  return String(outputs.__fieldManager);
}

async function deleteAndWait(api: Api, path: string, signal: AbortSignal): Promise<void> {
  await api.request("DELETE", path).catch((error: unknown) => isNotFound(error) || Promise.reject(error));
  const deadline = Date.now() + deletionTimeoutMs;
  while (await api.find(path)) {
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${path} to be deleted; look at its finalizers`);
    await sleep(250, undefined, { signal });
  }
}
