// Lists the cluster's objects. Each list stands alone, so that one missing right costs only the checks that need it.
import { isControlPlane } from "../blast-radius/cluster";
import { LOST_LABEL } from "../blast-radius/lost";
import { type ApiObject, type ClusterObjects, qualified, type Secret } from "../blast-radius/objects";
import { type Api, ApiError } from "./api";
import { attempt, ifSeen, type Observed } from "./gap";

const PAGE = 500;
/** With no second choice, so that no server ever sends a Secret's data. */
const METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const RBAC = "/apis/rbac.authorization.k8s.io/v1";
const SYSTEM = "/api/v1/namespaces/kube-system";

export type ListName = Exclude<keyof ClusterObjects, "podSecurity">;
export type Lists = { [Name in ListName]: Observed<ClusterObjects[Name]> };

/** The folder of each in the API. */
export const listPaths: Record<ListName, string> = {
  nodes: "/api/v1",
  namespaces: "/api/v1",
  pods: "/api/v1",
  serviceaccounts: "/api/v1",
  secrets: "/api/v1",
  persistentvolumes: "/api/v1",
  configmaps: SYSTEM,
  daemonsets: "/apis/apps/v1",
  deployments: "/apis/apps/v1",
  statefulsets: "/apis/apps/v1",
  cronjobs: "/apis/batch/v1",
  roles: RBAC,
  clusterroles: RBAC,
  rolebindings: RBAC,
  clusterrolebindings: RBAC,
};

interface Page<T> {
  metadata?: { continue?: string };
  items?: T[] | null;
}

async function list<T extends ApiObject>(api: Api, path: string, query = {}, accept?: string): Promise<T[]> {
  const items: T[] = [];
  let next = "";
  do {
    const search = new URLSearchParams({ ...query, limit: String(PAGE), continue: next });
    const page = await api.get<Page<T> | null>(`${path}?${search}`, accept);
    if (page?.items === undefined) throw new ApiError(0, "the answer is not a list");
    // It is half of most objects.
    for (const item of page.items ?? [])
      items.push({ ...item, metadata: { ...item.metadata, managedFields: undefined } });
    next = page.metadata?.continue ?? "";
  } while (next);
  return items;
}

/** Metadata has no type, so a Secret's is known only by asking for that type. */
async function secretsOfType(api: Api, folder: string, type: string): Promise<Secret[]> {
  const secrets = await list(api, `${folder}/secrets`, { fieldSelector: `type=${type}` }, METADATA);
  return secrets.map(({ metadata }) => ({ metadata, type }));
}

/** A later one takes the place of an earlier one of its name. */
const merged = async (...lists: Promise<ApiObject[]>[]): Promise<ApiObject[]> => [
  ...new Map((await Promise.all(lists)).flat().map((object) => [qualified(object), object])).values(),
];

function read(api: Api, name: ListName): Promise<ApiObject[]> {
  const path = `${listPaths[name]}/${name}`;
  const names = (): Promise<ApiObject[]> => list(api, path, {}, METADATA);
  if (name === "secrets") return merged(names(), secretsOfType(api, "/api/v1", "kubernetes.io/service-account-token"));
  if (name === "configmaps") return merged(names(), list(api, path, { labelSelector: LOST_LABEL }));
  return name === "namespaces" || name === "serviceaccounts" ? names() : list(api, path);
}

export async function readLists(api: Api): Promise<Lists> {
  const entries = (Object.keys(listPaths) as ListName[]).map(async (name) => [
    name,
    await attempt(`list ${name}`, read(api, name)),
  ]);
  return Object.fromEntries(await Promise.all(entries)) as Lists;
}

export const controlPlanesIn = ({ nodes }: Lists): string[] =>
  (ifSeen(nodes) ?? []).filter(isControlPlane).map(({ metadata }) => metadata.name);

export const readBootstrapTokens = (api: Api): Promise<Observed<Secret[]>> =>
  attempt("list secrets in kube-system", secretsOfType(api, SYSTEM, "bootstrap.kubernetes.io/token"));

/** Gives no data for one that does not exist. */
export function readConfigMap(api: Api, namespace: string, name: string): Promise<Observed<Record<string, string>>> {
  const data = api.get<{ data?: Record<string, string> }>(`/api/v1/namespaces/${namespace}/configmaps/${name}`).then(
    ({ data = {} }) => data,
    (error: ApiError) => (error.status === 404 ? {} : Promise.reject(error)),
  );
  return attempt(`get the ConfigMap ${namespace}/${name}`, data);
}
