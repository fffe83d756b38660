import type { Remote } from "../../components/hosts/remote";
import type { HostAccess } from "../../components/plan/inventory";
import { hostKinds } from "./kinds";

export { failureReason, type Remote, type RunResult } from "../../components/hosts/remote";

export type RemoteFactory = (access: HostAccess) => Remote | Promise<Remote>;

/** Reaches hosts of every kind that the project at `cwd` knows. Nothing is dialled until a remote's first call. */
export function projectRemotes(cwd?: string): RemoteFactory {
  const kindNamed = hostKinds(cwd);
  return async (access) => (await kindNamed(access.kind)).connect(access);
}

export async function withRemote<T>(
  access: HostAccess,
  work: (remote: Remote) => Promise<T>,
  open: RemoteFactory = projectRemotes(),
): Promise<T> {
  const remote = await open(access);
  try {
    return await work(remote);
  } finally {
    await remote.close();
  }
}
