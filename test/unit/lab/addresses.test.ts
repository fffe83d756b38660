import fc from "fast-check";
import { assignAddresses } from "../../../lab/hosts/addresses";
import { hostDir } from "../../../lab/hosts/record";
import { hostAddresses, macAddress, portName } from "../../../lab/network";

const assign = (names: string[], wanted = {}, existing = {}) =>
  Object.fromEntries(
    assignAddresses(names, new Map(Object.entries<string>(wanted)), new Map(Object.entries<string>(existing))),
  );

describe("host addresses", () => {
  it("keeps what a host has, grants what is asked for, and fills the gaps", () => {
    expect(assign(["new", "old", "asks"], { asks: "10.213.0.12" }, { old: "10.213.0.11" })).toEqual({
      old: "10.213.0.11",
      asks: "10.213.0.12",
      new: "10.213.0.13",
    });
  });

  it("never moves a host or shares an address, in whatever batches hosts come", () => {
    const batches = fc.array(fc.array(fc.integer({ min: 1, max: 60 }).map((n) => `host${n}`)));
    const property = fc.property(batches, (all) => {
      let pool = {};
      for (const names of all) {
        const next = { ...pool, ...assign(names, {}, pool) };
        expect(next).toMatchObject(pool);
        expect(new Set(Object.values(next)).size).toBe(Object.keys(next).length);
        pool = next;
      }
    });
    fc.assert(property, { seed: 1 });
  });

  it.each([
    ["10.213.0.1", /not a host address/],
    ["10.213.0.255", /not a host address/],
    ["10.0.0.5", /not a host address/],
    ["10.213.0.11", /old has it/],
  ])("refuses %s", (address, message) => {
    expect(() => assign(["new"], { new: address }, { old: "10.213.0.11" })).toThrow(message);
  });

  it("refuses to move a host", () => {
    expect(() => assign(["old"], { old: "10.213.0.20" }, { old: "10.213.0.11" })).toThrow(/Remove it/);
  });

  it("uses the whole subnet, then says that it is full", () => {
    const names = hostAddresses.map((_, index) => `host${index}`);
    expect(Object.values(assign(names)).sort()).toEqual(hostAddresses.toSorted());
    expect(() => assign([...names, "extra"])).toThrow(/full/);
  });

  it("gives each its own MAC address and a link name that the kernel takes", () => {
    expect(new Set(hostAddresses.map(macAddress)).size).toBe(hostAddresses.length);
    expect(Math.max(...hostAddresses.map((address) => portName(address).length))).toBeLessThan(16);
  });
});

it.each(["", "..", "a/b", "cp*", "-a", "a-", "a b", "a".repeat(64)])("refuses the host name %j", (name) => {
  expect(() => hostDir(name)).toThrow(/cannot name a lab host/);
});
