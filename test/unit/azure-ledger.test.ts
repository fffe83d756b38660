import fc from "fast-check";
import {
  type Fleet,
  type FleetRequest,
  type PoolRequest,
  reviewFleet,
  reviewMachine,
} from "../../components/azure/plan/ledger";

const control: PoolRequest = { name: "control", role: "control-plane", count: 3, zones: ["1", "2", "3"] };
const workers = (count: number, more = {}): PoolRequest => ({
  name: "work",
  role: "worker",
  count,
  zones: [],
  ...more,
});
const request = (pools: PoolRequest[], more: Partial<FleetRequest> = {}): FleetRequest => ({
  fixed: { "azure.location": "westeurope" },
  pools,
  replace: [],
  lost: [],
  slots: 26,
  restoredFrom: "",
  keyCounts: { root: 0, visitor: 1 },
  ...more,
});

function after(...requests: FleetRequest[]): Fleet {
  return requests.reduce<Fleet | undefined>((fleet, next) => {
    const { record, problems } = reviewFleet(fleet, next);
    expect(problems).toEqual([]);
    return record;
  }, undefined)!;
}
const names = (fleet: Fleet, pool = "work") =>
  fleet.machines.filter((machine) => machine.pool === pool).map(({ name }) => name);
const refusals = (fleet: Fleet, next: FleetRequest) =>
  reviewFleet(fleet, next).problems.map(({ key, message }) => `${key}: ${message}`);

describe("the fleet", () => {
  const base = request([control, workers(3)]);

  test("a pool that shrinks and grows again gets a new name", () => {
    expect(names(after(base, request([control, workers(2)]), base))).toEqual(["work-1", "work-2", "work-4"]);
  });

  test("so does a pool that is removed and added again", () => {
    expect(names(after(base, request([control]), request([control, workers(1)])))).toEqual(["work-4"]);
  });

  test("a replaced control plane's successor takes its zone", () => {
    const { machines } = after(base, { ...base, replace: ["control-2"] });
    const zones = machines.filter(({ pool }) => pool === "control").map(({ name, zone }) => `${name} ${zone}`);
    expect(zones).toEqual(["control-1 1", "control-3 3", "control-4 2"]);
  });

  test("a lost machine stays, marked, beside its successor until it is unlisted", () => {
    const lost = { ...base, lost: ["work-1"] };
    expect(after(base, lost).machines.filter((machine) => machine.lost)).toMatchObject([{ name: "work-1" }]);
    expect(names(after(base, lost))).toEqual(["work-1", "work-2", "work-3", "work-4"]);
    expect(names(after(base, lost, base))).toEqual(["work-2", "work-3", "work-4"]);
  });

  test("a pool may be named after a property of Object", () => {
    expect(names(after(request([control, workers(1, { name: "constructor" })])), "constructor")).toEqual([
      "constructor-1",
    ]);
  });

  test.each<[string, FleetRequest, RegExp]>([
    ["a new location", { ...base, fixed: { "azure.location": "eastus" } }, /^azure.location: .*westeurope/],
    [
      "a new role",
      request([control, workers(3, { role: "control-plane" })]),
      /^azure.pools.work.role: work-1 is a worker/,
    ],
    ["a renamed control-plane pool", request([{ ...control, name: "other" }]), /replace every control plane/],
    ["replacing every control plane", { ...base, replace: ["control-1", "control-2", "control-3"] }, /replace every/],
    ["a mistyped machine", { ...base, lost: ["wrok-1"] }, /^azure.lost: .*never had a machine wrok-1/],
    ["dropping an account that has keys", { ...base, keyCounts: {} }, /^authorizedKeys.visitor: Its keys would stay/],
    ["a machine yet to come", { ...base, replace: ["work-4"] }, /never had a machine work-4/],
    ["more machines than addresses", request([control, workers(24)]), /^azure.pools.work.count: nodeSubnet has 26/],
  ])("refuses %s", (_, next, message) => {
    expect(refusals(after(base), next)).toEqual([expect.stringMatching(message)]);
  });

  test("a restore may follow the loss of every control plane, and nothing else may", () => {
    const lost = { ...base, lost: ["control-1", "control-2", "control-3"] };
    expect(refusals(after(base), lost)).toHaveLength(1);
    expect(refusals(after(base), { ...lost, restoredFrom: "0123456789abcdef" })).toEqual([]);
  });

  test("through any history, machines keep their place and no name or held address is given out again", () => {
    const edit = fc.record({ a: fc.nat(5), b: fc.nat(5), replace: fc.option(fc.nat(9)) });
    const property = fc.property(fc.array(edit, { maxLength: 25 }), (edits) => {
      let fleet = after(request([control]));
      const used = new Set(fleet.machines.map(({ name }) => name));
      for (const { a, b, replace } of edits) {
        const victim = fleet.machines.filter(({ role }) => role === "worker")[replace ?? -1];
        const pools = [control, workers(a, { zones: ["1", "2"] }), workers(b, { name: "work-1" })];
        const next = request(pools, { replace: victim ? [victim.name] : [] });
        const { record, problems } = reviewFleet(fleet, next);
        expect(problems).toEqual([]);
        expect(record.machines).toHaveLength(3 + a + b);
        expect(new Set(record.machines.map(({ slot }) => slot)).size).toBe(3 + a + b);
        for (const machine of record.machines) {
          const before = fleet.machines.find(({ name }) => name === machine.name);
          if (before) expect(machine).toEqual(before);
          else
            expect([used.has(machine.name), fleet.machines.some(({ slot }) => slot === machine.slot)]).toEqual([
              false,
              false,
            ]);
          used.add(machine.name);
        }
        expect(reviewFleet(record, next).record).toEqual(record);
        fleet = record;
      }
    });
    fc.assert(property, { seed: 5, numRuns: 40 });
  });
});

describe("a machine that exists", () => {
  const [machine] = after(request([control])).machines;
  const shape = {
    machine: machine!,
    zones: ["1", "2"],
    hardware: { size: "Standard_D2s_v5", image: "a" },
    defaultImage: "a",
  };
  const built = reviewMachine(undefined, shape).record;

  test("takes more zones in its pool", () => {
    expect(reviewMachine(built, { ...shape, zones: ["1", "2", "3"] }).problems).toEqual([]);
  });

  test("of 0.1.0, whose record names no image, is refused another until an `up` has finished", () => {
    const old = reviewMachine(undefined, { ...shape, hardware: { size: "Standard_D2s_v5" } }).record;
    expect(reviewMachine(old, shape).problems).toEqual([]);
    expect(reviewMachine(old, { ...shape, hardware: { ...shape.hardware, image: "b" } }).problems).toEqual([
      { key: "azure.pools.control.image", message: expect.stringMatching(/built with a,.*until an `up` has finished/) },
    ]);
  });

  test.each([
    [{ zones: ["2"] }, "zones", "1"],
    [{ zones: [] }, "zones", "1"],
  ])("refuses %j, with the safe way", (change, key, was) => {
    expect(reviewMachine(built, { ...shape, ...change }).problems).toEqual([
      {
        key: `azure.pools.control.${key}`,
        message: expect.stringMatching(`built with ${was},.*add a control-plane pool`),
      },
    ]);
  });
});
