import net from "node:net";
import { labLogin, labNetwork } from "../../lab";
import { describeInLab, TestCluster } from "../support/cluster";

const connects = (host, port) =>
  new Promise((resolve) => {
    const socket = net.connect(port, host).on("error", () => resolve(false));
    socket.on("connect", () => resolve(Boolean(socket.destroy())));
  });

describeInLab("hosts behind a bastion", () => {
  let cluster;
  afterAll(() => cluster?.dispose());

  test("the cluster comes up and verifies with every port closed to the runner", async () => {
    cluster = await TestCluster.create("jump", ["cp1", "worker1"]);
    const [bastion] = await cluster.boot(["bastion"]);
    const closed = `nft 'add table ip test; add chain ip test in { type filter hook input priority 0; };
      add rule ip test in ip saddr ${labNetwork.gateway} meta l4proto tcp reject with tcp reset'`;
    for (const node of ["cp1", "worker1"]) await cluster.on(node, closed);
    cluster.config.ssh.bastion = { host: bastion.address, hostKey: bastion.hostKey, user: labLogin().user };
    // Root needs no sudo, and SSH may use another address than the cluster does.
    const sshAddress = "10.213.0.252";
    await cluster.on("worker1", `ip address add ${sshAddress}/24 dev eth0`);
    Object.assign(cluster.node("worker1"), { sshUser: "root", sshAddress });
    await cluster.up();

    expect(await connects(bastion.address, 22)).toBe(true);
    for (const port of [22, 6443]) expect(await connects(cluster.node("cp1").address, port)).toBe(false);
    const nodes = await cluster.on("cp1", "kubectl --kubeconfig /etc/kubernetes/admin.conf get nodes");
    expect(nodes.match(/\sReady\s/g)).toHaveLength(2);
    await cluster.expectSound();
  });

  test("taking away the key that opens a node used as the bastion is refused", async () => {
    const { address, hostKey } = cluster.node("worker1");
    const message = await cluster.refusal((config) => {
      config.ssh.bastion = { host: address, hostKey, user: labLogin().user };
      config.nodes[1].authorizedKeys = { [labLogin().user]: [] };
    });
    expect(message).toContain("could lock Pulumi out");
  });

  test("with the opt-in Pulumi shuts itself out last, and destroy still gets through", async () => {
    cluster.node("cp1").authorizedKeys = { [labLogin().user]: [] };
    Object.assign(cluster.config, { allowSshLockout: true, repair: "every step" });
    expect((await cluster.up()).at(-1)).toBe("cp1-keys");
    expect(await cluster.on("cp1", `cat ~${labLogin().user}/.ssh/authorized_keys`)).toBe("");
    expect((await cluster.pulumi(["destroy", "--yes", "--skip-preview"])).exitCode).toBe(0);
    expect(await cluster.on("worker1", "find /etc/kubernetes -type f")).toBe("");
  });
});
