import fc from "fast-check";
import { type Fleet, reviewFleet } from "../../components/azure/plan/ledger";

const hardware = (image) => ({ size: "s", image, diskGb: "64", diskType: "t", encryptionAtHost: "false" });
const asking = ({ cp = "a", work = "a", cps = 3, workers = 3, ...more }: any = {}) => ({
  fixed: {},
  pools: [
    { name: "cp", role: "control-plane" as const, count: cps, zones: [], hardware: hardware(cp) },
    { name: "work", role: "worker" as const, count: workers, zones: ["1", "2"], hardware: hardware(work) },
  ],
  replace: [],
  lost: [],
  slots: 250,
  restoredFrom: "",
  ...more,
});

class History {
  fleet?: Fleet;
  finished?: string[];

  fail(request = {}) {
    const { record, problems } = reviewFleet(this.fleet, { ...asking(request), finished: this.finished });
    expect(problems).toEqual([]);
    this.fleet = record;
    return this;
  }

  up(request = {}) {
    this.finished = this.fail(request).fleet!.machines.flatMap(({ name, lost }) => (lost ? [] : name));
    return this;
  }

  of = (pool) => this.fleet!.machines.filter((machine) => machine.pool === pool && !machine.lost);
  names = (pool) =>
    this.of(pool)
      .map(({ name, hardware }) => `${name}:${hardware!.image}`)
      .join(" ");
}

test("each new worker succeeds an old one in its zone", () => {
  const history = new History()
    .up()
    .up({ replace: ["work-1"] })
    .up({ work: "b" });
  expect(history.of("work").map(({ name, zone, succeeds }) => `${name} ${zone} ${succeeds}`)).toEqual([
    "work-5 2 work-2",
    "work-6 1 work-3",
    "work-7 1 work-4",
  ]);
});

test("a successor that never finished hands its predecessor on", () => {
  const history = new History().up({ workers: 1 }).fail({ workers: 1, work: "bad" }).up({ workers: 1, work: "b" });
  expect(history.of("work")).toMatchObject([{ name: "work-3", succeeds: ["work-2", "work-1"] }]);
});

test("control planes go one in each `up` that finishes", () => {
  const history = new History().up();
  expect(history.fail({ cp: "b" }).fail({ cp: "b" }).up({ cp: "b" }).names("cp")).toBe("cp-2:a cp-3:a cp-4:b");
  expect(history.up({ cp: "b" }).up({ cp: "b" }).up({ cp: "b" }).names("cp")).toBe("cp-4:b cp-5:b cp-6:b");
});

test("the only control plane stays until its successor has joined, and for good if the edit is taken back", () => {
  const one = (cp) => ({ cps: 1, cp });
  const begun = () => new History().up(one("a")).fail(one("b"));
  expect(begun().up(one("b")).names("cp")).toBe("cp-1:a cp-2:b");
  expect(begun().up(one("b")).up(one("b")).names("cp")).toBe("cp-2:b");
  expect(begun().up(one("a")).names("cp")).toBe("cp-1:a");
});

test.each([{ lost: ["cp-3"] }, { replace: ["cp-3"] }, { cps: 5 }])("no turn begins beside %j", (edit) => {
  expect(
    new History()
      .up()
      .up({ cp: "b", ...edit })
      .names("cp"),
  ).toMatch(/^cp-1:a cp-2:a/);
});

test("control planes wait for the workers, so that spare quota for one machine is enough", () => {
  const both = { cp: "b", work: "b" };
  const history = new History().up().fail(both).up(both);
  expect([history.names("cp"), history.up(both).names("cp")]).toEqual(["cp-1:a cp-2:a cp-3:a", "cp-2:a cp-3:a cp-4:b"]);
});

test("new machines leave the lowest addresses to internal balancers", () => {
  const history = new History().up({ slots: 12 }).up({ slots: 12, sparedSlots: 8, work: "b" });
  expect(history.of("work").map(({ slot }) => slot)).toEqual([8, 9, 10]);
});

test("until an `up` has finished, machines follow their pool", () => {
  const history = new History().fail().fail({ cp: "b", work: "b" });
  expect([history.names("cp"), history.names("work")]).toEqual(["cp-1:b cp-2:b cp-3:b", "work-1:b work-2:b work-3:b"]);
});

test("a protected cluster asks before it replaces most of its workers", () => {
  const { fleet, finished } = new History().up({ protect: true });
  const { problems } = reviewFleet(fleet, { ...asking({ protect: true, work: "b" }), finished });
  expect(problems).toEqual([{ key: "protect", message: expect.stringContaining("[work-1, work-2, work-3]") }]);
});

test("through any edits and failures, a control plane that has joined stays, and the fleet comes to rest as asked", () => {
  const image = fc.constantFrom("a", "b", "c");
  const edit = fc.record({ cp: image, work: image, workers: fc.nat(3), finishes: fc.boolean() });
  const property = fc.property(fc.constantFrom(1, 3), fc.array(edit, { minLength: 1, maxLength: 12 }), (cps, edits) => {
    const history = new History().up({ cps });
    for (const { finishes, ...request } of edits) {
      const joined = history.finished!;
      history[finishes ? "up" : "fail"]({ cps, ...request });
      expect(history.of("cp").filter(({ name }) => joined.includes(name)).length).toBeGreaterThan(cps - 2 > 0 ? 1 : 0);
    }
    const { cp, work, workers } = edits.at(-1)!;
    for (let turn = 0; turn <= cps + 2; turn++) history.up({ cps, cp, work, workers });
    const rested = history.fleet!;
    expect(rested.machines.map(({ hardware }) => hardware!.image).sort()).toEqual(
      [...Array(cps).fill(cp), ...Array(workers).fill(work)].sort(),
    );
    expect(history.up({ cps, cp, work, workers }).fleet).toEqual(rested);
  });
  fc.assert(property, { seed: 16, numRuns: 300 });
});
