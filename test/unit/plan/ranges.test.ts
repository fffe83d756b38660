import fc from "fast-check";
import {
  contains,
  overlap,
  podRangeOf,
  rangeProblems,
  sizeOf,
  startOf,
  toAddress,
} from "../../../components/plan/ranges";

const range = (shortest, longest) =>
  fc
    .tuple(fc.integer({ min: 0, max: 2 ** 32 - 1 }), fc.integer({ min: shortest, max: longest }))
    .map(([value, prefix]) => `${toAddress(value - (value % 2 ** (32 - prefix)))}/${prefix}`);

test("a node's pod range follows its place in the node subnet", () => {
  expect(podRangeOf("10.0.0.11", { nodeSubnet: "10.0.0.0/24", podSubnet: "10.244.0.0/16" })).toBe("10.244.11.0/24");
  expect(podRangeOf("10.0.1.3", { nodeSubnet: "10.0.0.0/23", podSubnet: "10.244.0.0/16", nodeCidrMaskSize: 25 })).toBe(
    "10.244.129.128/25",
  );
});

test("accepted ranges give any two nodes disjoint pod ranges inside the pod subnet", () => {
  const ranges = fc.record({
    nodeSubnet: range(20, 29),
    podSubnet: range(8, 22),
    nodeCidrMaskSize: fc.integer({ min: 22, max: 28 }),
  });
  fc.assert(
    fc.property(ranges, fc.nat(), fc.nat(), (given, first, second) => {
      const places = [first, second].map((place) => place % sizeOf(given.nodeSubnet));
      fc.pre(rangeProblems(given, true).length === 0 && places[0] !== places[1]);
      const [a, b] = places.map((place) => podRangeOf(toAddress(startOf(given.nodeSubnet) + place), given));
      expect(overlap(a!, b!)).toBe(false);
      expect(contains(given.podSubnet, toAddress(startOf(a!) + sizeOf(a!) - 1))).toBe(true);
    }),
    { seed: 1 },
  );
});

test("ranges overlap exactly when their intervals do", () => {
  fc.assert(
    fc.property(range(0, 4), range(0, 8), (a, b) => {
      const apart = startOf(a) + sizeOf(a) <= startOf(b) || startOf(b) + sizeOf(b) <= startOf(a);
      expect([overlap(a, b), overlap(b, a)]).toEqual([!apart, !apart]);
    }),
    { seed: 1 },
  );
});
