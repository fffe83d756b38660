import type { Edge, Review } from "./assets";
import type { BlastReport } from "./report";

/** What the API server has answered, and what the last analysis would still like to ask. */
export class Verdicts {
  private readonly answers = new Map<string, boolean>();
  private readonly wanted = new Map<string, Review>();
  private readonly keys = new WeakMap<Review, string>();
  private refusals = 0;

  isRefused({ reviews }: Edge): boolean {
    return this.refusals > 0 && (reviews ?? []).some((review) => this.answers.get(this.keyOf(review)) === false);
  }

  /** Notes what is yet to be asked. */
  confirm({ reviews = [] }: Edge): boolean {
    const open = reviews.filter((review) => !this.answers.has(this.keyOf(review)));
    for (const review of open) this.wanted.set(this.keyOf(review), review);
    return open.length === 0;
  }

  takeQuestions(): Review[] {
    const questions = [...this.wanted.values()];
    this.wanted.clear();
    return questions;
  }

  record(review: Review, allowed: boolean): void {
    this.answers.set(this.keyOf(review), allowed);
    if (!allowed) this.refusals++;
  }

  get tally(): BlastReport["reviews"] {
    return { allowed: this.answers.size - this.refusals, refused: this.refusals, unanswered: this.wanted.size };
  }

  private keyOf(review: Review): string {
    if (!this.keys.has(review)) this.keys.set(review, JSON.stringify(review));
    return this.keys.get(review)!;
  }
}
