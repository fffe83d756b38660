import { gzipSync } from "node:zlib";
import fc from "fast-check";
import {
  JOIN,
  TOKEN,
  UNSAFE_JOIN,
  base64,
  configMap,
  gzip64,
  instance,
  kubernetes,
  remote,
  resource,
} from "./support/fixtures";
import { describeRule, judge, unknown } from "./support/judge";
import { identity } from "./support/pki";

const times = (count: number, part: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => part(index)).join("\n");
const nested = (depth: number) => JSON.parse(`${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`);
const wrapped = (text: string, layers: number): string => (layers === 0 ? text : wrapped(base64(text), layers - 1));
const KIND = "kind: KubeletConfiguration\n";

describeRule("input-within-limits", {
  passes: {
    "a large file that no rule has a use for": configMap("a dashboard ".repeat(500_000)),
    "a schema 60 levels deep": resource("kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition", nested(60)),
    "a script of 2,000 lines": remote(times(2000, (index) => `[ -f /a/${index} ] || cp "$a" /a/${index}`)),
    "a function that calls itself": remote("f() { f | f & }; f"),
  },
  fails: {
    "a long script": [remote("true\n".repeat(60_000)), "262,144 characters"],
    "a long document": [configMap(KIND + "# padding\n".repeat(110_000)), "1,048,576 characters"],
    "deep properties": [resource("a:b:C", nested(500)), "100 levels"],
    "deep JSON": [
      configMap(`{"kind":"KubeletConfiguration","a":${"[".repeat(50_000)}${"]".repeat(50_000)}}`),
      "100 levels",
    ],
    "deep YAML": [configMap(`${KIND}a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`), "100 levels"],
    "a YAML cycle": [configMap(`${KIND}a: &a [*a, *a]`), "100 levels"],
    "a YAML bomb": [
      configMap(`${KIND}a0: &a0 [x]\n${times(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`)}`),
      "1,000 YAML aliases",
    ],
    "many MIME parts": [
      instance(`Content-Type: multipart/mixed; boundary=a\n\n${"--a\n\nx\n".repeat(30_000)}`),
      "500 MIME parts",
    ],
    "a gzip bomb": [instance(base64(gzipSync(Buffer.alloc(20 << 20, "#")))), "16,777,216 bytes"],
    "many layers of base64": [instance(wrapped(`#!/bin/sh\n${JOIN}`, 12)), "8 layers"],
    "deep substitutions": [remote(`${"$(".repeat(20_000)}${")".repeat(20_000)}`), "100 levels"],
    "a script that runs itself": [remote("echo 'sh /a' >/a; sh /a"), "100 levels"],
    "calls that double": [
      remote(`f0() { :; }\n${times(40, (n) => `f${n + 1}() { f${n}; f${n}; }`)}\nf40`),
      "50,000 shell commands",
    ],
    "a variable that doubles": [remote(`a=xx\n${"a=$a$a\n".repeat(60)}`), "1,048,576 characters"],
    "joins that multiply the states": [
      remote(times(20, (n) => `a && kubeadm join --config /${n}`)),
      "64 different states",
    ],
  },
});

test("a limit hides nothing that came before it or lies beside it", async () => {
  const found = await judge(
    remote(`${UNSAFE_JOIN}\na=xx\n${"a=$a$a\n".repeat(60)}`, { deep: nested(500), connection: {} }),
  );
  expect(found.map(({ rule }) => rule)).toEqual(
    expect.arrayContaining(["join-verifies-ca", "ssh-host-key-pinned", "input-within-limits"]),
  );
});

test("no finding quotes a secret", async () => {
  const { key } = await identity("CN=ca", { ca: true });
  const script = `#!/bin/sh\necho '${key}' >ca.key\nsshpass -p hunter2 ssh a\n${UNSAFE_JOIN} --config /tmp/${TOKEN}\nkubeadm token create ${TOKEN} --ttl 0`;
  const found = await judge([
    instance(gzip64(script), "a"),
    remote(script, { connection: { password: "hunter2" } }, "b"),
  ]);
  expect(new Set(found.map(({ rule }) => rule)).size).toBeGreaterThanOrEqual(7);
  for (const secret of [TOKEN, "hunter2", key.split("\n")[1].slice(0, 30)])
    expect(JSON.stringify(found)).not.toContain(secret);
});

const TYPES = [
  ...["remote:Command", "remote:CopyToRemote"].map((type) => `command:${type}`),
  ...["CertRequest", "SelfSignedCert", "LocallySignedCert", "PrivateKey"].map((kind) => `tls:index/a:${kind}`),
  ...["ClusterRole", "RoleBinding", "Secret"].map((kind) => `kubernetes:a/v1:${kind}`),
  ...["network:NetworkSecurityGroup", "compute:VirtualMachine", "compute:RunCommand"].map(
    (type) => `azure-native:${type}`,
  ),
  "gcp:compute/firewall:Firewall",
];
const KEYS =
  `create stdin connection proxy subject commonName organization allowedUses certRequestPem rules verbs resources
  apiGroups roleRef name subjects kind metadata securityRules osProfile customData source script settings type runcmd write_files
  path content users kubeletExtraArgs bootstrapTokens allows ports image command constructor toString length`.split(
    /\s+/,
  );
const WORDS = ["*", "secrets", "system:masters", "Config", "CustomScript", JOIN, "-----BEGIN CERTIFICATE-----"];

test("no shape of properties makes a rule throw", async () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(unknown, null, true, 0, 22, ...WORDS),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...KEYS), tie("value"), { maxKeys: 8 }),
    ),
  }));
  const props = fc.dictionary(fc.constantFrom(...KEYS), value, { minKeys: 8, maxKeys: 20 });
  await fc.assert(
    fc.asyncProperty(props, async (given) => {
      const found = await judge(TYPES.map((type) => resource(type, given)));
      expect(found.filter(({ message }) => message.includes("malformed"))).toEqual([]);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("no run of shell words upsets the interpreter, or hides a join before it", async () => {
  const words =
    `trap EXIT set -e -o sudo bash -c -s env ssh su flock exec eval source read printf %s shift cd rm -rf ln cp cat tee
    base64 -d find curl mktemp systemd-run -p kubeadm join --config exit return break [ ] local a=1 $a "$@" \${a:-b} $(cat) '' -- /
    ; ; ; | && || >f <f <<<x constructor __proto__`.split(/\s+/);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...words), { maxLength: 8 }), async (noise) => {
      const found = await judge(remote(`${UNSAFE_JOIN}\n${noise.join(" ")}`));
      expect(found.map(({ rule }) => rule)).toContain("join-verifies-ca");
      expect(found.filter(({ message }) => message.includes("malformed"))).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("an unknown value in any other place leaves a finding as it was", async () => {
  const binding = {
    kind: "ClusterRoleBinding",
    roleRef: { name: "cluster-admin" },
    subjects: [{ kind: "Group", name: "system:nodes" }],
  };
  for (const change of [
    { metadata: unknown },
    { apiVersion: undefined, extra: [unknown] },
    { subjects: [unknown, ...binding.subjects] },
  ])
    expect(await judge({ ...kubernetes({ ...binding, ...change }), name: "b" })).toMatchObject([
      { rule: "rbac-no-broad-access", level: "mandatory" },
    ]);
});
