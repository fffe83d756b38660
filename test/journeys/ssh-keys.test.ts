import path from "node:path";
import { Client, type ConnectConfig } from "ssh2";
import sshpk from "sshpk";
import { setKeysScript } from "../../components/hosts/bundle";
import { lineDigest, parseSurvey, surveyScript } from "../../components/ssh-keys/scripts";
import { bootHosts, execOnHost, type LabHost, labLogin, removeHosts } from "../../lab";
import { LabStack } from "../../lab/pulumi";
import { describeInLab } from "../support/cluster";
import { sshKeyPair } from "../support/ssh-key-pair";

const name = "keys-journey";
const [laptop, spare, byHand] = [sshKeyPair("laptop"), sshKeyPair("spare"), sshKeyPair("by hand")];
let host: LabHost;
let stack: LabStack;

async function onHost(script: string, ...args: string[]) {
  const { exitCode, stdout, stderr } = await execOnHost(name, ["bash", "-euc", script, "bash", ...args]);
  if (exitCode !== 0) throw new Error(`${script}: ${stderr}`);
  return stdout.trim();
}

const append = (file: string, line: string) => onHost('umask 022; echo "$2" >>"$1"', file, line);
const configureSshd = (...lines: string[]) =>
  onHost(
    'printf "%s\\n" "$@" >/etc/ssh/sshd_config.d/50-test.conf; systemctl reset-failed ssh; systemctl restart ssh',
    ...lines,
  );

/** What `whoami` prints, or "refused". Any other failure is not a refusal, and throws. */
function logIn(username: string, credential: { privateKey: string } | { password: string }): Promise<string> {
  const secret: ConnectConfig =
    "password" in credential
      ? credential
      : { privateKey: sshpk.parsePrivateKey(credential.privateKey).toString("openssh") };
  const client = new Client();
  return new Promise<string>((resolve, reject) => {
    client.on("error", (error) => (error.level === "client-authentication" ? resolve("refused") : reject(error)));
    client.on("ready", () =>
      client.exec("whoami", (error, stream) =>
        error ? reject(error) : stream.once("data", (data: Buffer) => resolve(data.toString().trim())),
      ),
    );
    client.connect({ host: host.address, username, ...secret });
  }).finally(() => client.end());
}

function declare(resources: object, login: object = {}) {
  const { user, privateKey } = labLogin();
  const access = { address: host.address, hostKey: host.hostKey, user, privateKey, ...login };
  stack.setConfig({ host: access, resources: JSON.stringify(resources) });
}

async function pulumi(...args: string[]) {
  const { exitCode, all } = await stack.run(args);
  if (exitCode !== 0) throw new Error(all);
  return all!;
}

function up(resources: object) {
  declare(resources);
  return pulumi("up", "--yes", "--skip-preview");
}

const survey = async (account: string) => parseSurvey(await onHost(`ACCOUNT=$1\n${surveyScript()}`, account));

describeInLab("authorized keys on a real host", () => {
  beforeAll(async () => {
    await removeHosts([name]);
    [host] = await bootHosts([name], { bare: true });
    // These tests are refused often, and sshd would soon shut out their address.
    await append("/etc/ssh/sshd_config.d/40-test.conf", "PerSourcePenalties no\nPasswordAuthentication yes");
    await configureSshd();
    const program = path.join(__dirname, "../support/programs/ssh-keys.cjs");
    await (await LabStack.open(name, { program })).remove();
    stack = await LabStack.open(name, { program });
  });

  afterAll(async () => {
    await stack?.remove();
    await removeHosts([name]);
  });

  const forced = `command="echo \\"it's forced\\"",no-pty ${spare.publicKey}  Zoë's $(key) \`x\``;

  test("a list creates the account and sets those keys, with options and comments as given", async () => {
    await up({ ops: { keys: [`${laptop.publicKey}\r\n\r\n`, forced] }, nobody_yet: { keys: [] } });
    expect(await logIn("ops", laptop)).toBe("ops");
    expect(await logIn("ops", spare)).toBe("it's forced");
    expect(await onHost("cat ~ops/.ssh/authorized_keys")).toBe(`${laptop.publicKey}\n${forced}`);
    expect(await onHost("stat -c '%U %a' ~ops/.ssh ~ops/.ssh/authorized_keys")).toBe("ops 700\nops 600");
    expect((await survey("ops")).keyDigests).toEqual([laptop.publicKey, forced].map(lineDigest));
    expect((await survey("nobody_yet")).accountExists).toBe(false);
    await pulumi("preview", "--expect-no-changes");
  });

  test("a managed account takes no password, and an unmanaged one is left alone", async () => {
    await onHost("useradd -m guest; printf 'ops:sesame\\nguest:sesame\\n' | chpasswd");
    expect(await logIn("ops", { password: "sesame" })).toBe("refused");
    expect(await logIn("guest", { password: "sesame" })).toBe("guest");
    expect(await logIn("root", labLogin())).toBe("root");
    expect((await survey("ops")).passwordSettings).toEqual([]);
    expect((await survey("guest")).passwordSettings).toContain("PasswordAuthentication");
  });

  test("[] empties every file that sshd reads, and the account stays", async () => {
    await configureSshd(
      "Match User ops",
      "AuthorizedKeysFile .ssh/authorized_keys %h/.ssh/authorized_keys2 /etc/ssh/%u.d/*",
    );
    await onHost("mkdir -m 755 /etc/ssh/ops.d; touch ~ops/work");
    const added = [sshKeyPair(), sshKeyPair(), sshKeyPair()];
    await append("/home/ops/.ssh/authorized_keys", added[0].publicKey);
    await append("/home/ops/.ssh/authorized_keys2", added[1].publicKey);
    await append("/etc/ssh/ops.d/more", added[2].publicKey);
    for (const key of added) expect(await logIn("ops", key)).toBe("ops");
    expect((await survey("ops")).keyDigests).toHaveLength(5);

    await up({ ops: { keys: [] }, root: { keys: [] } });
    for (const key of [laptop, spare, ...added]) expect(await logIn("ops", key)).toBe("refused");
    expect(await logIn("root", labLogin())).toBe("refused");
    expect(await onHost("id -un ops; ls ~ops")).toBe("ops\nwork");
  });

  test("a key can be added again, and other ways in are reported", async () => {
    const ways = ["TrustedUserCAKeys /etc/ssh/ca.pub", "AuthorizedKeysCommand /bin/true"];
    await configureSshd(
      ...ways,
      "AuthorizedKeysCommandUser nobody",
      "Match Address 192.0.2.1",
      "AuthorizedKeysFile /k",
    );
    const printed = await up({ ops: { keys: [laptop.publicKey] } });
    expect(await logIn("ops", laptop)).toBe("ops");
    expect((await survey("ops")).otherWays).toEqual([
      ways[1],
      ways[0],
      expect.stringContaining("/k for some addresses"),
    ]);
    for (const way of ways) expect(printed).toContain(`another way into ops: ${way}`);
    await configureSshd();
  });

  test("renaming the resource keeps its keys", async () => {
    await up({ renamed: { account: "ops", keys: [laptop.publicKey] } });
    expect(await logIn("ops", laptop)).toBe("ops");
    expect(await logIn("ops", { password: "sesame" })).toBe("refused");
  });

  test("deleting the resource takes only the keys that it wrote", async () => {
    await append("/home/ops/.ssh/authorized_keys", byHand.publicKey);
    await up({});
    expect(await logIn("ops", laptop)).toBe("refused");
    expect(await logIn("ops", byHand)).toBe("ops");
    expect(await logIn("ops", { password: "sesame" })).toBe("ops");
  });

  test("links, and folders with the wrong owner or mode, neither misdirect nor stop the step", async () => {
    await onHost(
      `mkdir -m 755 /srv/other; echo "$1" >/srv/other/authorized_keys; chmod 644 /srv/other/authorized_keys
      for account in folder-link file.link rooted readonly; do useradd -m -p '*' $account; done
      runuser -u folder-link -- ln -s /srv/other /home/folder-link/.ssh
      runuser -u file.link -- sh -c 'mkdir ~/.ssh; ln -s /srv/other/authorized_keys ~/.ssh/authorized_keys2; ln -s /srv/other/new ~/.ssh/authorized_keys'
      cp -a /srv/other /home/rooted/.ssh
      cp -a /srv/other /home/readonly/.ssh; chown -R readonly: /home/readonly; chmod -R a-w /home/readonly/.ssh`,
      byHand.publicKey,
    );
    const accounts = ["folder-link", "file.link", "rooted", "readonly"];
    for (const account of accounts) expect(await logIn(account, byHand)).toBe(account);

    await up(Object.fromEntries(accounts.map((account) => [account, { keys: [laptop.publicKey] }])));
    for (const account of accounts) {
      expect([await logIn(account, laptop), await logIn(account, byHand)]).toEqual([account, "refused"]);
    }
    expect(await onHost("cd /srv/other; stat -c %U . *; cat *")).toBe(`root\nroot\n${byHand.publicKey}`);
    await up({});
  });

  test("keys in a file that other accounts read are not taken, and the step says so", async () => {
    await configureSshd("AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/everyone");
    await append("/etc/ssh/everyone", spare.publicKey);
    await expect(up({ ops: { keys: [] } })).rejects.toThrow(
      "The keys in /etc/ssh/everyone open ops and other accounts",
    );
    expect(await logIn("guest", spare)).toBe("guest");
    await configureSshd();
  });

  test("a new revision undoes drift, also with sshd stopped", async () => {
    await up({ ops: { keys: [laptop.publicKey] } });
    await append("/home/ops/.ssh/authorized_keys", byHand.publicKey);
    await up({ ops: { keys: [laptop.publicKey], revision: "2" } });
    expect(await logIn("ops", byHand)).toBe("refused");

    // As on Azure, where a step arrives without SSH.
    await onHost("systemctl stop ssh");
    const step = `cd "$(mktemp -d)"; echo "$1" >keys; ACCOUNT=offline OWNER=test\n${setKeysScript()}`;
    await onHost(step, spare.publicKey);
    expect(await onHost("systemctl is-active ssh || systemctl start ssh")).toBe("inactive");
    expect(await logIn("offline", spare)).toBe("offline");
  });

  test("a list that could lock Pulumi out is refused at preview", async () => {
    const { publicKey } = labLogin();
    const viaThisHost = [{ host: host.address, port: 22, user: "ops", publicKey: laptop.publicKey, direct: false }];
    const cases: [object, object, string][] = [
      [{ bulkhead: { keys: [] } }, {}, "An empty list takes away"],
      [{ bulkhead: { keys: [laptop.publicKey] } }, {}, "lacks the key"],
      [{ bulkhead: { keys: [`from="192.0.2.1" ${publicKey}`] } }, {}, "restricts the key"],
      [{ bulkhead: { keys: [publicKey] } }, { privateKey: undefined }, "An SSH agent picks"],
      [{ ops: { keys: [spare.publicKey], logins: viaThisHost } }, {}, "lacks the key"],
    ];
    for (const [resources, login, reason] of cases) {
      declare(resources, login);
      await expect(pulumi("preview")).rejects.toThrow(reason);
    }
    await expect(up({ bulkhead: { keys: [] } })).rejects.toThrow("could lock Pulumi out");
    expect(await logIn("bulkhead", labLogin())).toBe("bulkhead");
  });

  test("deleting the keys of Pulumi's account leaves Pulumi's own", async () => {
    await up({ bulkhead: { keys: [labLogin().publicKey, laptop.publicKey], allowLockout: true } });
    expect(await logIn("bulkhead", laptop)).toBe("bulkhead");
    await pulumi("destroy", "--yes", "--skip-preview");
    expect(await logIn("bulkhead", laptop)).toBe("refused");
    expect(await logIn("bulkhead", labLogin())).toBe("bulkhead");
  });

  test("with the opt-in Pulumi's key goes, and destroy still gets through", async () => {
    await up({ bulkhead: { keys: [labLogin().publicKey] } });
    await up({ bulkhead: { keys: [], allowLockout: true } });
    expect(await logIn("bulkhead", labLogin())).toBe("refused");
    await pulumi("preview", "--expect-no-changes");
    await pulumi("destroy", "--yes", "--skip-preview");
  });
});
