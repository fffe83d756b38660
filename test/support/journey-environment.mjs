import { TestEnvironment } from "jest-environment-node";

/** A journey's tests build on each other and take minutes, so each reports as it ends and a failure skips the rest. */
export default class JourneyEnvironment extends TestEnvironment {
  failed = false;

  handleTestEvent({ name, test }) {
    if (name === "test_start" && this.failed) test.mode = "skip";
    if (name !== "test_done") return;
    this.failed = test.errors.length > 0;
    process.stderr.write(`${this.failed ? "FAILED" : "ok"} ${Math.round(test.duration / 1000)} s: ${test.name}\n`);
  }
}
