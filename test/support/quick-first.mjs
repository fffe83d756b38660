import Sequencer from "@jest/test-sequencer";

const needsLab = (test) => Number(test.context.config.displayName.name !== "unit");

/** The tests that need no cluster go first, so that most failures show early. */
export default class QuickFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => needsLab(a) - needsLab(b));
  }
}
