import type { HostAccess } from "../../components/plan/inventory";
import { azureRemote } from "./azure";
import type { Remote } from "./remote";
import { sshRemote } from "./ssh";

export { lastWords, OUTPUT_LIMIT_BYTES, type Remote, type RunResult } from "./remote";

export type RemoteFactory = (access: HostAccess) => Remote;

/** Nothing is dialled until the first call. */
export const remoteFor: RemoteFactory = (access) => (access.kind === "ssh" ? sshRemote(access) : azureRemote(access));

export async function withRemote<T>(
  access: HostAccess,
  work: (remote: Remote) => Promise<T>,
  open: RemoteFactory = remoteFor,
): Promise<T> {
  const remote = open(access);
  try {
    return await work(remote);
  } finally {
    await remote.close();
  }
}
