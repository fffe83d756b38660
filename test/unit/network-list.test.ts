// The filter with which `settle` decides who is a peer and who is cut off.
import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { packageRoot } from "../../components/package-files";

const describeWithJq = execa.sync("jq", ["--version"], { reject: false }).failed ? describe.skip : describe;
const key = (letter: string) => Buffer.alloc(32, letter).toString("base64");
const addresses = { a: "10.0.0.1", b: "10.0.0.2", c: "10.0.0.3" };
const entry = (name, extra = {}) => ({
  address: addresses[name],
  incarnation: 1,
  admitted: true,
  lost: false,
  ...extra,
});
const both = { a: entry("a"), b: entry("b") };

function next(list, { known = both, declared = known, claims = {}, leavers = false, neverCutOff = [] }: any = {}) {
  const items = Object.entries(claims).map(([name, claim]) => ({
    metadata: { name, annotations: { "bulkhead/wireguard-key": claim } },
  }));
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bulkhead-list-"));
  try {
    const files = Object.entries({ known, declared, nodes: { items }, wanted: { neverCutOff } }).flatMap(
      ([name, value]) => {
        fs.writeFileSync(path.join(folder, name), JSON.stringify(value));
        return ["--slurpfile", name, path.join(folder, name)];
      },
    );
    const filter = path.join(packageRoot, "components/scripts/lib/next-list.jq");
    const args = ["--argjson", "leavers", String(leavers), ...files, "-f", filter];
    return JSON.parse(execa.sync("jq", args, { input: JSON.stringify(list) }).stdout);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

const keys = (list) => list.members.map((member) => member.key);

describeWithJq("the next list", () => {
  const honest = () => next({}, { claims: { a: key("a"), b: key("b") } });

  test("a node sets and changes its own key, and keeps it while its Node is missing", () => {
    expect(keys(honest())).toEqual([key("a"), key("b")]);
    expect(keys(next(honest(), { claims: { b: key("n") } }))).toEqual([key("a"), key("n")]);
  });

  test("a key is not taken from its holder, nor given to one of two who claim it", () => {
    expect(keys(next(honest(), { claims: { b: key("a") } }))).toEqual([key("a"), key("b")]);
    expect(keys(next({}, { claims: { a: key("a"), b: key("a") } }))).toEqual([null, null]);
  });

  test.each([`${key("b")}\nAllowedIPs = 0.0.0.0/0`, `${key("b")}\n`, key("b").replace(/.=$/, "J="), ""])(
    "%j is no key",
    (claim) => expect(keys(next({}, { claims: { b: claim } }))).toEqual([null, null]),
  );

  test("a new incarnation does not inherit the key", () => {
    expect(keys(next(honest(), { known: { ...both, b: entry("b", { incarnation: 2 }) } }))).toEqual([key("a"), null]);
  });

  test("a lost node is cut off at once, and a leaver only when it has left etcd", () => {
    const known = { ...both, b: entry("b", { admitted: false }), c: entry("c", { admitted: false }) };
    const declared = { a: entry("a"), c: entry("c", { lost: true }) };
    expect(next({}, { known, declared })).toMatchObject({ cutOff: [addresses.c], members: [{ address: addresses.a }] });
    expect(next({}, { known, declared, leavers: true }).cutOff).toEqual([addresses.b, addresses.c]);
  });

  test("an address stays cut off until a node has it or neverCutOff names it", () => {
    const list = { cutOff: [addresses.b, addresses.c] };
    expect(next(list).cutOff).toEqual([addresses.c]);
    expect(next(list, { neverCutOff: [addresses.c] }).cutOff).toEqual([]);
  });
});
