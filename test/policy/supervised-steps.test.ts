// Steps whose runner and helpers are files on the host, as Bulkhead's are. Only the join itself is in the resource.
import { BOOTSTRAP, SKIP_CA, gzip64, lines, remote, resource, tls } from "./support/fixtures";
import { judge, unknown } from "./support/judge";
import { identity } from "./support/pki";

const BUNDLE = "/usr/local/lib/bulkhead";
const LINKED = "/run/bulkhead/bootstrap.conf";
const TRAP = `trap "rm -f enrolment.conf ${LINKED} ${BOOTSTRAP}" EXIT`;

const AS_ROOT = lines(
  "as_root() {",
  'if [ "$(id -u)" = 0 ]; then exec "$@"; fi',
  'sudo -n true && exec sudo -n "$@"',
  'echo "bulkhead: Log in as root." >&2',
  "exit 1",
  "}",
);

function supervised(script: string): string {
  const first = `source ${BUNDLE}/supervise.sh 900 || { echo "bulkhead: This host is not prepared." >&2; exit 1; }`;
  return `${AS_ROOT}as_root bash -c '${`${first}\n${script}`.replaceAll("'", "'\\''")}'`;
}

const JOIN = lines(
  `source ${BUNDLE}/node.sh`,
  TRAP,
  "join_cluster() {",
  "check_may_join",
  `ln -sf ${LINKED} ${BOOTSTRAP}`,
  'quietly kubeadm join --discovery-file enrolment.conf --node-name "$NODE_NAME" \\',
  "--cri-socket 'unix:///run/containerd/containerd.sock' || join_failed",
  "finish_joining",
  "}",
  "has_joined || join_cluster",
  "converge",
);

const payload = (files: Record<string, string>) =>
  gzip64([...Object.entries(files).flatMap((file) => ["file", ...file]), "end", "", "", ""].join("\0"));

describe.each([
  ["unknown", unknown],
  ["known", payload({ "enrolment.conf": "kind: Config" })],
])("with standard input %s", (_, stdin) => {
  const findings = async (script: string) =>
    (await judge(remote(supervised(script), { stdin }))).map(
      ({ level, rule, message }) => `${level} ${rule} ${message}`,
    );

  test("the join has no finding", async () => expect(await findings(JOIN)).toEqual([]));

  test.each([
    ["without its trap", TRAP, "", /^mandatory join-credentials-removed .*never removes .*enrolment.*bootstrap.conf/],
    [
      "with a trap that removes the link only",
      `${LINKED} `,
      "",
      /^mandatory .*never removes "\/run\/bulkhead\/bootstrap.conf"\./,
    ],
    [
      "with a trap that leaves the discovery file",
      "enrolment.conf ",
      "",
      /^mandatory .*never removes "enrolment.conf"\./,
    ],
    ["that trusts any CA", "--node-name", `${SKIP_CA} --node-name`, /^mandatory join-verifies-ca/],
  ])("the join %s is blocked", async (_, before, after, finding) => {
    expect(await findings(JOIN.replace(before, after))).toEqual([expect.stringMatching(finding)]);
  });

  test("the steps around it have no finding", async () => {
    const steps = [
      remote(`${AS_ROOT}as_root bash ${BUNDLE}/step.sh settle 900`, { stdin }, "worker1-settle"),
      remote(supervised(`source ${BUNDLE}/step-settle.sh`), { stdin }, "worker1-kubelet"),
      remote(undefined, { stdin, delete: supervised(`source ${BUNDLE}/step-reset.sh`) }, "worker1-prepare"),
      resource("pulumi-nodejs:dynamic:Resource", { __provider: "exports.handler = f;", stdin }, "worker1-install"),
    ];
    expect(await judge(steps)).toEqual([]);
  });
});

test("a CA's key may go with a control plane's join, and not with a worker's", async () => {
  const { key } = await identity("CN=ca", { ca: true });
  const signed = tls("LocallySignedCert", { caPrivateKeyPem: key }, "signed");
  const join = (files: Record<string, string>) => judge([signed, remote(supervised(JOIN), { stdin: payload(files) })]);
  expect(await join({ "ca.key": key })).toMatchObject([{ rule: "no-cluster-keys-in-boot-data", level: "mandatory" }]);
  expect(await join({ "ca.key": key, "kubeadm.yaml": "kind: InitConfiguration" })).toEqual([]);
});
