import { Dice } from "./dice";
import * as membership from "./membership";
import { reconfigurations } from "./settings";
import { backUp, breakGlass, reboot, renew, repair, restoreBackup, rotateKey, upgrade } from "./upkeep";
import type { Task, Walk } from "./walk";

const tasks: Task[] = [
  ...Object.values(membership),
  ...reconfigurations,
  ...[upgrade, reboot, renew, rotateKey, repair, backUp, restoreBackup, breakGlass],
];

/** Several control planes make every move slow, so they stay for this many moves. */
const movesWithSeveral = 2;

/** Deals every task once before it shuffles again, so that a short walk covers many. */
export class Deck {
  private cards: Task[] = [];
  private shuffles = 0;
  private crowdedFor = 0;

  deal(walk: Walk): Task {
    const playable = (cards: Task[]) => cards.filter((card) => !card.isSpent?.(walk));
    this.cards = playable(this.cards);
    if (this.cards.length === 0) this.cards = playable(new Dice(`${walk.seed} deck ${this.shuffles++}`).shuffle(tasks));

    const top = this.cards[0]!;
    this.crowdedFor = walk.controlPlanes.length > 1 ? this.crowdedFor + 1 : 0;
    const shrink = this.crowdedFor > movesWithSeveral && top !== membership.replaceControlPlane;
    const task = shrink ? membership.removeControlPlanes : top.needs?.(walk) || top;
    this.cards = this.cards.filter((card) => card !== task);
    return task;
  }
}
