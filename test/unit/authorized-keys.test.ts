import fc from "fast-check";
import sshpk from "sshpk";
import { authorizedKeysSchema, lockoutReason, locksOut, revocableKeys } from "../../components/plan/authorized-keys";
import { keyFiles } from "../../components/plan/steps";
import { sshKeyPair } from "../support/ssh-key-pair";

const [one, two] = [sshKeyPair("one@laptop"), sshKeyPair("two")];
const parse = (keys: unknown) => authorizedKeysSchema.parse({ ops: keys }).ops;
const problems = (value: unknown) =>
  (authorizedKeysSchema.safeParse(value).error?.issues ?? []).map(
    ({ path, message }) => `${path.join(".")} ${message}`,
  );
const wire = (...fields: (string | Buffer)[]) =>
  Buffer.concat(fields.flatMap((field) => [Buffer.from([0, 0, 0, field.length]), Buffer.from(field)])).toString(
    "base64",
  );

describe("key lines", () => {
  test("an empty list stays an empty list", () => expect(parse([])).toEqual([]));

  test.each([[""], [[""]], [[" \r\n", "# none"]]])("%j is not taken for an empty list", (keys) =>
    expect(problems({ ops: keys })).toEqual(["ops holds no key. Write [] to remove them all."]),
  );

  test("however the lines are spaced, split and saved, the same keys come out", () => {
    const space = fc.constantFrom("", " ", "\t ", "\uFEFF");
    const gap = fc.constantFrom("\n", "\r\n", "\r", "\r\n\r\n", "\n# a note\n");
    fc.assert(
      fc.property(space, space, gap, (before, after, between) => {
        const texts = [one, two, one].map(({ publicKey }) => before + publicKey + after + between);
        for (const keys of [texts, texts.join(""), [texts.join("")]]) {
          expect(parse(keys)).toEqual([one.publicKey, two.publicKey]);
        }
      }),
      { seed: 3 },
    );
  });

  test.each([
    `command="echo \\"a, b\\" ssh-rsa $(id)",No-Pty,from="10.0.0.0/8" ${one.publicKey}`,
    `${one.publicKey}  two  spaces 'Zoë' \`x\` # not a note`,
    `restrict\t${one.publicKey}`,
    `ssh-ed25519 ${wire("ssh-ed25519", Buffer.alloc(32))}`,
    `verify-required sk-ssh-ed25519@openssh.com ${wire("sk-ssh-ed25519@openssh.com", Buffer.alloc(32, 7), "ssh:")}`,
  ])("options and comments stay as they are (%#)", (line) => expect(parse([line])).toEqual([line]));

  const privateKey = sshpk.parsePrivateKey(one.privateKey);
  test.each([
    ["is a private key", one.privateKey],
    ["is a private key", privateKey.toString("openssh").replaceAll("\n", " ")],
    ["is a PuTTY private key", `PuTTY-User-Key-File-3: ssh-ed25519\r\nPrivate-Lines: 1\r\n${one.blob}`],
    ["SSH2 format", `---- BEGIN SSH2 PUBLIC KEY ----\r\n${one.blob}\r\n---- END SSH2 PUBLIC KEY ----`],
    ["PEM format", privateKey.toPublic().toString("pem")],
    ["is not of the form", one.privateKey.split("\n")[1]],
    ["is not of the form", "/home/ops/.ssh/id_ed25519.pub"],
    ["is not of the form", `command="unclosed ${one.publicKey}`],
    ["option that sshd does not know", `no-ptty ${one.publicKey}`],
    ["option that sshd does not know", `command ${one.publicKey}`],
    ["cut short", `ecdsa-sha2-nistp256 ${one.blob.slice(0, -8)}`],
    ["cut short", `ssh-ed25519 ${one.blob}`],
    ["cut short", `sk-ssh-ed25519@openssh.com ${wire("sk-ssh-ed25519@openssh.com", "half")}`],
    ["is a certificate", `ssh-ed25519-cert-v01@openssh.com ${one.blob}`],
    ["is a DSA key", `ssh-dss ${one.blob}`],
    ["control character", `${one.publicKey}\0`],
  ])("one message says that it %s, and quotes none of it (%#)", (cause, text) => {
    const found = problems({ ops: [two.publicKey, text] });
    expect(found).toEqual([expect.stringMatching(new RegExp(`^ops\\.1 .*${cause}`))]);
    for (const word of text.match(/[\w+/]{20,}/g) ?? []) expect(found[0]).not.toContain(word);
  });

  test("every problem comes at once, with its place", () => {
    expect(problems({ "Bad Name": [], ops: [`${one.publicKey}\nnonsense`], root: null })).toEqual([
      expect.stringMatching(/^Bad Name is not an account name/),
      expect.stringMatching(/^ops\.0 line 2 is not of the form/),
      expect.stringMatching(/^root .*Write \[\] to remove them all/),
    ]);
  });
});

describe("locking Pulumi out", () => {
  const agent = { host: "192.0.2.1", port: 22, user: "ops", direct: true };
  const login = { ...agent, publicKey: `${one.publicKey}\n` };

  test.each([
    ["its key is kept", [two.publicKey, one.publicKey]],
    ["its key has another comment", [`ecdsa-sha2-nistp256 ${one.blob} renamed`]],
    ["its key loses only what it never uses", [`no-pty,no-X11-forwarding ${one.publicKey}`]],
  ])("not when %s", (_, keys) => expect(locksOut("ops", keys, [login])).toBe(false));

  test("not by another account's keys", () => expect(locksOut("root", [], [login, agent])).toBe(false));

  test.each([
    [/empty list/, [], login],
    [/empty list/, [], agent],
    [/lacks the key/, [two.publicKey], login],
    [/lacks the key/, [`${two.publicKey} ${one.publicKey}`], login],
    [/restricts.*\(command\)/, [`command="true" ${one.publicKey}`, one.publicKey], login],
    [/restricts.*\(cert-authority\)/, [`cert-authority ${one.publicKey}`], login],
    [/agent picks/, [one.publicKey], agent],
  ])("%s (%#)", (reason, keys, who) => expect(lockoutReason("ops", keys, [who])).toMatch(reason));

  test("deleting the resource spares Pulumi's key, for its own account only", () => {
    const keys = [one.publicKey, two.publicKey];
    expect(revocableKeys("ops", keys, [login])).toEqual([two.blob]);
    expect(revocableKeys("root", keys, [login])).toEqual([one.blob, two.blob]);
  });
});

test("a cluster's refusal of a lockout names the cluster's own setting", () => {
  const logins = [{ user: "ops", publicKey: one.publicKey, direct: true }];
  expect(() => keyFiles("w1", { ops: [] }, logins, false)).toThrow(/ops on w1: .* opt in with allowSshLockout\.$/);
});
