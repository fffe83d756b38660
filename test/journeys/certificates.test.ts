import { X509Certificate } from "node:crypto";
import { powerOff, powerOn } from "../../lab";
import { makeAuthority } from "../support/trust";
import { describeInLab, eventually, TestCluster } from "../support/cluster";
import { kubeletClient, servedCertificate, stateOf } from "../support/inspect";
import { ageCertificates } from "../support/renewal";

describeInLab("certificates under the user's own CA", () => {
  let cluster;
  /** etcd ends a handshake that has no client certificate, so it is asked from its own host. */
  async function servedByEtcd(port) {
    const trust = "-CAfile ca.crt -verify_return_error -cert peer.crt -key peer.key";
    const connect = `openssl s_client -connect ${cluster.node("cp1").address}:${port} ${trust}`;
    return new X509Certificate(await cluster.on("cp1", `cd /etc/kubernetes/pki/etcd && ${connect}`));
  }
  const served = async () => ({
    apiServer: await servedCertificate(cluster.node("cp1").address, 6443),
    etcd: await servedByEtcd(2379),
    etcdPeer: await servedByEtcd(2380),
    kubelet: await servedCertificate(cluster.node("worker1").address, 10250),
  });
  const uids = async () => (await cluster.get("nodes,clusterroles")).items.map(({ metadata }) => metadata.uid);

  beforeAll(async () => {
    const certificates = { validityHours: 100, renewBeforeHours: 1 };
    const config = { ca: await makeAuthority("own-ca"), certificates, controlPlaneController: {} };
    cluster = await TestCluster.create("cert", ["cp1", "worker1"], config);
    await cluster.up();
  });
  afterAll(() => cluster?.dispose());

  test("the expiry date in the outputs is that of the certificate served, and verify warns of it", async () => {
    const { kubelet } = await served();
    expect(kubelet.issuer).toBe("CN=own-ca");
    const { nodes } = (await cluster.outputs()).certificateExpiry;
    expect(Math.abs(Date.parse(nodes[cluster.name("worker1")]) - Date.parse(kubelet.validTo))).toBeLessThan(1000);
    expect((await cluster.bulkhead("verify")).all).toMatch(/1 warning/);
  });

  test("an up inside the window renews them all, with no rejoin and no object replaced", async () => {
    const [before, objects, kubeconfig] = [await served(), await uids(), (await cluster.outputs()).kubeconfig];
    const ownKey = await cluster.on("worker1", `cat ${kubeletClient}`);
    await ageCertificates(cluster);
    await cluster.up();

    const after = await served();
    const renewed = Object.keys(after).filter(
      (key) => Date.parse(after[key].validTo) > Date.parse(before[key].validTo),
    );
    expect(renewed).toEqual(["apiServer", "etcd", "etcdPeer", "kubelet"]);
    expect((await cluster.outputs()).kubeconfig).not.toBe(kubeconfig);
    expect(await uids()).toEqual(objects);
    expect(await cluster.on("worker1", `cat ${kubeletClient}`)).toBe(ownKey);
  });

  test("a cluster whose leaves have expired is recovered by up", async () => {
    const expire = (file, ca) =>
      `openssl x509 -in ${file} -CA ${ca}.crt -CAkey ${ca}.key -not_before 20200101000000Z -not_after 20210101000000Z`;
    const expirePem = (pem) =>
      cluster.on(
        "cp1",
        `cd /etc/kubernetes/pki; cat >/tmp/c; ${expire("/tmp/c", "ca")}; openssl pkey -in /tmp/c; rm /tmp/c`,
        pem,
      );
    const leaves = {
      ca: ["apiserver", "apiserver-kubelet-client"],
      "etcd/ca": ["etcd/server", "etcd/peer", "apiserver-etcd-client"],
    };
    for (const [ca, names] of Object.entries(leaves)) {
      for (const name of names)
        await cluster.on("cp1", `cd /etc/kubernetes/pki; ${expire(`${name}.crt`, ca)} -out new; mv new ${name}.crt`);
    }
    for (const node of ["cp1", "worker1"]) {
      await cluster.on(
        node,
        `cat >${kubeletClient}; sync`,
        await expirePem(await cluster.on(node, `cat ${kubeletClient}`)),
      );
      await powerOff(cluster.name(node));
      await powerOn(cluster.name(node));
    }
    await expect(cluster.kubectl("get", "nodes", "--request-timeout=5s")).rejects.toThrow();

    // By now Pulumi's own leaves would be due as well.
    cluster.config.certificates = {};
    await cluster.up();
    await eventually(async () => expect(await cluster.readyNodes()).toEqual(["cp1", "worker1"]));
    await cluster.expectSound();
  });

  test("the CA is not replaced by accident", async () => {
    const other = await makeAuthority("other-ca");
    expect(await cluster.refusal((config) => (config.ca = other))).toContain("pki: Fixed for the cluster's life");
    expect(await cluster.refusal((config) => delete config.ca)).toContain("pki: Fixed for the cluster's life");
    expect(JSON.stringify(await stateOf(cluster))).not.toContain("PRIVATE KEY");
  });
});
