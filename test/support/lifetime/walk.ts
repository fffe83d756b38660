import { powerOff, powerOn } from "../../../lab";
import { ApiClient } from "../api-client";
import type { TestCluster } from "../cluster";
import { secret } from "../workloads";
import { Dice } from "./dice";

export const versions = { first: "1.33.4", last: "1.34.3" };

export interface Task {
  name: string;
  /** The task that must come first, if the cluster is not ready for this one. */
  needs?(walk: Walk): Task | false;
  isSpent?(walk: Walk): boolean;
  play(walk: Walk): Promise<unknown>;
}

/** A cluster, and what the moves so far have done to it. */
export class Walk {
  move = 0;
  dice: Dice;
  readonly log: string[] = [];
  /** The hosts that are on, declared or not. */
  readonly running = new Set<string>();
  /** The Secrets that must read back. Each holds its own name. */
  secrets: string[] = [];
  /** The Secrets that a restore has taken away. */
  readonly undone: string[] = [];
  /** Every enrolment key that the stack has had, by resource. */
  readonly enrolmentKeys: Record<string, string> = {};
  backup?: { file: string; secrets: string[] };
  private readonly named = { cp: 0, worker: 0 };

  constructor(
    readonly seed: number,
    readonly cluster: TestCluster,
  ) {
    this.dice = new Dice(`${seed} move 0`);
  }

  nextMove() {
    this.dice = new Dice(`${this.seed} move ${++this.move}`);
  }

  note(text: string) {
    const line = `seed ${this.seed}, move ${this.move}: ${text}`;
    this.log.push(line);
    process.stderr.write(`${line}\n`);
  }

  short = (name: string) => name.replace(this.cluster.name(""), "");

  /** The declared nodes that are not lost. */
  get nodes(): string[] {
    return this.cluster.config.nodes.filter(({ lost }) => !lost).map(({ name }) => this.short(name));
  }

  get controlPlanes() {
    return this.nodes.filter((host) => host.startsWith("cp"));
  }

  get workers() {
    return this.nodes.filter((host) => host.startsWith("worker"));
  }

  /** A name is retired even if its node was taken back, so none is used twice. */
  newName(kind: "cp" | "worker") {
    const host = `${kind}${++this.named[kind]}`;
    this.running.add(host);
    return host;
  }

  async add(...kinds: ("cp" | "worker")[]) {
    await this.cluster.add(kinds.map((kind) => this.newName(kind)));
  }

  /** The host keeps its address, which another walk's host could otherwise take. */
  async switchOff(host: string) {
    await powerOff(this.cluster.name(host));
    this.running.delete(host);
  }

  async switchOn(host: string) {
    await powerOn(this.cluster.name(host));
    this.running.add(host);
  }

  async lose(host: string) {
    await this.switchOff(host);
    this.cluster.node(host).lost = true;
  }

  /** The runbook's last word on a lost node: delete its entry after that `up`. */
  dropLost() {
    this.cluster.config.nodes = this.cluster.config.nodes.filter(({ lost }) => !lost);
  }

  async writeSecret(name: string, timeoutMs?: number) {
    await new ApiClient(this.cluster, timeoutMs).call("/api/v1/namespaces/default/secrets", secret(name, name));
    this.secrets.push(name);
  }
}
