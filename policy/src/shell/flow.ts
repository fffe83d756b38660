import { enforce } from "../core/limits";

export type Outcome = "succeeded" | "failed" | "interrupted";

/** What a shell process has been told to do about failure. */
export interface Process {
  errexit?: boolean;
  pipefail?: boolean;
  traps?: Record<string, string | undefined>;
  /** Its exit status, kept while its traps run. */
  ok?: boolean;
  parent?: Process;
}

/** One way through a script. */
export interface Branch {
  /** Whether the last command succeeded. */
  ok: boolean;
  process: Process;
  /** How its last join ended. */
  outcome?: Outcome;
  /** The paths of the join's credentials that are still on the host. */
  credentials: string[];
}

export type Stop = "exit" | "return" | "break" | "signal";

function distinct(branches: Branch[]): Branch[] {
  if (branches.length < 2) return branches;
  const key = ({ ok, outcome, credentials, process }: Branch): string =>
    JSON.stringify([ok, outcome, credentials, process]);
  const unique = [...new Map(branches.map((branch) => [key(branch), branch])).values()];
  enforce("branches", unique.length);
  return unique;
}

/**
 * Follows every way through a script at once. Branches that come to the same state merge, so each command is read
 * once however many conditions came before it.
 */
export class Flow {
  live: Branch[] = [{ ok: true, process: {}, credentials: [] }];
  private stopped: Partial<Record<Stop, Branch[]>> = {};

  update(change: (branch: Branch) => Partial<Branch>): void {
    this.live = distinct(this.live.map((branch) => ({ ...branch, ...change(branch) })));
  }

  configure(change: (process: Process) => Process): void {
    this.update(({ process }) => ({ process: { ...process, ...change(process) } }));
  }

  setStatus(ok: boolean): void {
    if (this.live.some((branch) => branch.ok !== ok)) this.update(() => ({ ok }));
  }

  add(branches: Branch[]): void {
    if (branches.length > 0) this.live = distinct([...this.live, ...branches]);
  }

  /** Sets branches aside. The caller adds them back. */
  take(test: (branch: Branch) => boolean = () => true): Branch[] {
    const taken = this.live.filter(test);
    this.live = this.live.filter((branch) => !taken.includes(branch));
    return taken;
  }

  /** Runs `body` on some branches while the rest wait. */
  where(test: (branch: Branch) => boolean, body: () => void): void {
    const waiting = this.take((branch) => !test(branch));
    if (this.live.length > 0) body();
    this.add(waiting);
  }

  /** Runs each body from the same start. */
  either(bodies: (() => void)[]): void {
    const start = this.live;
    const ends = bodies.flatMap((body) => {
      this.live = start;
      body();
      return this.live;
    });
    this.live = distinct(ends);
  }

  stop(reason: Stop, branches = this.take()): void {
    if (branches.length > 0) this.stopped[reason] = distinct([...(this.stopped[reason] ?? []), ...branches]);
  }

  /** Returns the branches that `body` stopped for this reason. */
  catching(reason: Stop, body: () => void): Branch[] {
    const outer = this.stopped[reason];
    this.stopped[reason] = undefined;
    body();
    const caught = this.stopped[reason] ?? [];
    this.stopped[reason] = outer;
    return caught;
  }

  /** Goes on after `body`, with the branches that it stopped for this reason too. */
  resuming(reason: Stop, body: () => void): void {
    this.add(this.catching(reason, body));
  }
}
