import { createHash } from "node:crypto";

/** The same label gives the same throws. Each move has dice of its own, so a race in one shifts no other's throws. */
export class Dice {
  private throws = 0;

  constructor(private readonly label: string) {}

  below(limit: number) {
    return createHash("sha256").update(`${this.label} ${this.throws++}`).digest().readUInt32BE() % limit;
  }

  toss = () => this.below(2) === 0;

  pick = <T>(items: T[]) => items[this.below(items.length)]!;

  shuffle<T>(items: T[]) {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.below(rest.length), 1));
  }
}
