import { compare } from "../../bench/compare";

const build = (seconds, rest = {}) => ({
  seconds,
  nodesReadySeconds: seconds - 2,
  longestPauseSeconds: 3,
  restarts: 0,
  ...rest,
});

test("a figure is the ratio of the medians, with kube-proxy, and gives each side's spread", () => {
  expect(
    compare(
      [24, 22, 23].map((s) => build(s)),
      [20, 21, 19].map((s) => build(s)),
    ),
  ).toMatchObject({
    value: 1.15,
    withoutProxy: 1.17,
    bulkheadSpread: [22, 24],
    bareSpread: [19, 21],
    doubts: [],
  });
});

test("of two baselines the stalled one does not count, and the run is doubted", () => {
  expect(compare([build(280)], [build(370), build(124)])).toMatchObject({
    value: 2.26,
    doubts: ["Bare kubeadm took from 124 s to 370 s."],
  });
});

test.each([
  [{ longestPauseSeconds: 200 }, /stalled/],
  [{ restarts: 2 }, /restart/],
])("baselines that all went wrong alike are doubted too: %j", (fault, doubt) => {
  expect(compare([build(280)], [build(370, fault), build(372, fault)]).doubts).toEqual([expect.stringMatching(doubt)]);
});
