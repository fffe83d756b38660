import { breaches, radiusOf, trafficBreaches, unfinishedRotation, verdictOf } from "../support/breaches";
import { eventually, type TestCluster } from "../support/cluster";

/** Needs two workers, a controller, and a managed account on the workers. Leaves the cluster as it was. */
export function verifyChecks(cluster: () => TestCluster) {
  const isGreen = async () => expect(await verdictOf(cluster())).toMatchObject({ exitCode: 0, failed: [], notRun: [] });

  test("verify is green", async () => {
    const { exitCode, stdout } = await cluster().bulkhead("verify");
    const count = cluster().config.nodes.length;
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`${count} distinct identities on ${count} nodes`)]);
    expect(stdout.match(/Pods .* pass /g)).toHaveLength(3);
    expect(await cluster().kubectl("get", "secrets,csr,nodes,leases", "-A", "-o", "name")).not.toContain(
      "bulkhead-verify",
    );
  });

  test("no worker leads to the cluster, until its pods' account is made an administrator", async () => {
    const leading = async () =>
      (await radiusOf(cluster())).nodes.filter((node) => !node.controlPlane && node.leadsTo === "cluster").length;
    expect(await leading()).toBe(0);
    const binding = ["clusterrolebinding", "breach"];
    await cluster().kubectl(
      "create",
      ...binding,
      "--clusterrole=cluster-admin",
      "--serviceaccount=kube-system:kube-proxy",
    );
    try {
      await eventually(async () => expect(await leading()).toBe(2), 20);
      expect(await verdictOf(cluster())).toMatchObject({
        exitCode: 0,
        said: expect.stringMatching(/runs DaemonSet kube-system\/kube-proxy.*the whole cluster/),
      });
    } finally {
      await cluster().kubectl("delete", ...binding);
    }
  });

  test("verify goes red while a control plane trusts two roots", async () => {
    await unfinishedRotation.breach(cluster());
    try {
      expect((await verdictOf(cluster())).failed).toContain("trust-rotation");
    } finally {
      await unfinishedRotation.mend(cluster());
    }
  });

  describe("verify goes red for each guarantee when broken", () => {
    test.each(breaches)("$guarantee: $what", async ({ guarantee, trips, breach, mend }) => {
      await breach(cluster());
      try {
        // The API server takes a moment to heed a new binding or policy.
        await eventually(async () => {
          const verdict = await verdictOf(cluster());
          expect(verdict).toMatchObject({ exitCode: 1, failed: trips });
          for (const id of trips) expect(verdict.checks).toContainEqual(expect.objectContaining({ id, guarantee }));
        }, 20);
      } finally {
        await mend(cluster());
      }
    });

    test("and green again once all is mended", () => eventually(isGreen, 30));
  });

  describe("verify goes red for each kind of traffic when broken", () => {
    test.each(trafficBreaches)("$what", async ({ trips, says, breach, mend }) => {
      await breach(cluster());
      try {
        await eventually(async () => {
          const verdict = await verdictOf(cluster(), "--wait", "0");
          expect(verdict).toMatchObject({ exitCode: 1, failed: trips, notRun: [], said: expect.stringMatching(says) });
        }, 20);
      } finally {
        await mend(cluster());
      }
    });

    test("and green again once all is mended", isGreen);
  });
}
