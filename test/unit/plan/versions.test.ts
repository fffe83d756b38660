import { reviewCommitment } from "../../../components/plan/commitment";
import { clusterSettingsSchema } from "../../../components/plan/settings";
import { surveySettings } from "../../../components/plan/survey";
import { etcdVersion, versionProblems, versionWarning } from "../../../components/plan/versions";

const settings = (kubernetesVersion, more = {}) => clusterSettingsSchema.parse({ kubernetesVersion, ...more });

test.each([
  ["1.32.3", "3.5.16"],
  ["1.32.10", "3.5.24"],
  ["1.33.4", "3.5.21"],
  ["1.34.1", "3.6.4"],
  ["1.34.3", "3.6.5"],
  ["1.37.2", "3.7.0"],
  ["1.38.0", ""],
])("kubeadm %s runs etcd %s", (version, etcd) => expect(etcdVersion(settings(version))).toBe(etcd));

test("only a release newer than those checked gets a warning", () => {
  expect(["1.32.0", "1.35.0", "1.37.99"].map(versionWarning)).toEqual([undefined, undefined, undefined]);
  expect(versionWarning("1.38.0")).toContain("newer than 1.37");
});

test("etcd 3.5 is refused where kubeadm would give it flags that it lacks", () => {
  const problems = (version, imageTag) =>
    versionProblems(settings(version, { etcd: { imageTag } })).map(({ key }) => key);
  expect(problems("1.36.0", "3.5.24-0")).toEqual(["etcd.imageTag"]);
  expect([problems("1.35.4", "3.5.24-0"), problems("1.36.0", "3.6.8-0"), problems("1.36.0", "own")]).toEqual([
    [],
    [],
    [],
  ]);
});

test.each([
  ["1.34.3", {}, { NEEDS_CGROUP_V2: "false", KUBE_PROXY_SETS: "crash", CONTAINERD_SUPPORTED: "1.7" }],
  ["1.34.3", { kubeProxy: { mode: "iptables" } }, { KUBE_PROXY_SETS: "" }],
  ["1.35.4", {}, { NEEDS_CGROUP_V2: "true", KUBE_PROXY_SETS: "resync" }],
  ["1.35.7", { kubelet: { failCgroupV1: false } }, { NEEDS_CGROUP_V2: "false", KUBE_PROXY_SETS: "" }],
  ["1.36.3", {}, { CONTAINERD_NEEDED: "1.6", CONTAINERD_SUPPORTED: "2.2" }],
  ["1.38.0", {}, { CONTAINERD_NEEDED: "2.0" }],
])("the survey for %s with %j", (version, more, expected) => {
  expect(surveySettings(settings(version, more))).toMatchObject(expected);
});

describe("once the control planes have begun", () => {
  const begun = (changes) => ({
    kubernetesVersion: "1.34.3",
    etcdVersion: "3.6.5",
    hadLearners: false,
    fixed: {},
    ...changes,
  });
  const refusal = (before, after) =>
    reviewCommitment({ declared: begun(before) }, begun(after))
      .problems.map(({ key, message }) => `${key}: ${message}`)
      .join();

  test.each([
    [{}, { kubernetesVersion: "1.33.4", etcdVersion: "3.5.21" }, /^kubernetesVersion: .* Put back 1.34.3 and finish.$/],
    [{}, { etcdVersion: "3.5.24" }, /^etcd.imageTag: .* Put back 3.6.5/],
    [{ etcdVersion: "3.5.24" }, { etcdVersion: "3.7.0" }, /skips a minor/],
    [{ etcdVersion: "3.5.16", hadLearners: true }, {}, /Go to 3.5.24-0/],
    [{ fixed: { nodeSubnet: "a" } }, { fixed: { nodeSubnet: "b" } }, /^nodeSubnet: Fixed/],
  ])("%j cannot become %j", (before, after, message) => expect(refusal(before, after)).toMatch(message));

  test.each([
    [{}, { kubernetesVersion: "1.34.2" }],
    [{ etcdVersion: "3.5.16" }, {}],
    [{ etcdVersion: "3.5.21", hadLearners: true }, {}],
    [{}, { etcdVersion: "" }],
  ])("%j can become %j", (before, after) => expect(refusal(before, after)).toBe(""));
});
