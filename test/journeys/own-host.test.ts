import { quote } from "shell-quote";
import { unpackBackup } from "../../cli/backup-file";
import { bootHosts, defaultKubernetesVersion, execOnHost, labClusterSettings, removeHosts } from "../../lab";
import { execArguments } from "../../lab/hosts/exec";
import { pulumiToolchain, type Toolchain } from "../../lab/pulumi";
import { describeInLab, eventually } from "../support/cluster";
import { OwnHostProject } from "../support/own-host-project";

const name = "own-host-cp1";

describeInLab("a kind of host from outside the package", () => {
  let project: OwnHostProject;
  let toolchain: Toolchain;
  const pulumi = (...args: string[]) => project.run(toolchain.command, [...args, "--non-interactive"], toolchain.env);
  const bulkhead = (...args: string[]) => project.bulkhead([...args, "--stack", project.stack], toolchain.env);
  const onHost = (script: string) => execOnHost(name, ["bash", "-c", script]);

  beforeAll(async () => {
    toolchain = await pulumiToolchain();
    await removeHosts([name]);
    const [{ address }] = await bootHosts([name]);
    project = new OwnHostProject(`[[ $instance == ${name} ]] && exec runc ${quote(execArguments(name, []))} "$@"`);
    // Whatever works from here on does so without SSH.
    await onHost("systemctl stop ssh.socket; systemctl stop ssh.service");
    expect((await onHost("systemctl is-active ssh.service ssh.socket")).exitCode).not.toBe(0);

    const settings = { kubernetesVersion: defaultKubernetesVersion, ...labClusterSettings() };
    const config = Object.entries({ settings, nodes: [{ name, role: "control-plane", address }] });
    await pulumi("stack", "init", project.stack);
    await pulumi(
      "config",
      "set-all",
      ...config.flatMap(([key, value]) => ["--plaintext", `${key}=${JSON.stringify(value)}`]),
    );
  });

  afterAll(async () => {
    if (process.env.BULKHEAD_KEEP) return;
    await removeHosts([name]);
    if (project) await pulumi("stack", "rm", "--yes", "--force").finally(project.remove);
  });

  test("is surveyed before the first `up`", async () => {
    expect(await bulkhead("check")).toContain("1 of 1 host surveyed, 0 obstacles");
  });

  test("comes up, verifies, and then has nothing to change", async () => {
    await pulumi("up", "--yes", "--skip-preview");
    expect(JSON.parse(await eventually(() => bulkhead("verify", "--json"), 45)).verdict).toBe("pass");
    await pulumi("preview", "--expect-no-changes");
  });

  test("gives a backup that opens", async () => {
    await bulkhead("backup", "backup.tgz");
    const { node, snapshot } = await unpackBackup(project.file("backup.tgz"), project.folder);
    expect(node).toBe(name);
    expect(snapshot.revision).toBeGreaterThan(0);
  });

  test("serves break-glass", async () => {
    expect(await bulkhead("break-glass", "--repair")).toContain("bulkhead:admins: intact");
  });

  test("is reset by `destroy`", async () => {
    await pulumi("destroy", "--yes", "--skip-preview");
    expect((await onHost("test ! -e /etc/kubernetes/admin.conf")).exitCode).toBe(0);
  });
});
