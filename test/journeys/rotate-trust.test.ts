import { setTimeout as sleep } from "node:timers/promises";
import YAML from "yaml";
import { ApiClient } from "../support/api-client";
import { brief, describeInLab, eventually, TestCluster } from "../support/cluster";
import { privateKeys } from "../support/inspect";
import { hasEnded } from "../support/interruptions";
import { startWeb, whileCallingApi, whileProbing } from "../support/probing";
import { expectApiUserUndisturbed, startApiUser, steal, tokenInSecret, whatGetsIn } from "../support/trust";
import { secret } from "../support/workloads";

const controlPlanes = ["cp1", "cp2", "cp3"];
const doors = { controlPlanes, kubelets: [...controlPlanes, "w1", "w2"] };

describeInLab("rotating every root of trust under load", () => {
  let cluster, loot, keysBefore;

  /** As a person would fetch a new credential once there is one. It keeps the old CA. */
  async function switchCredential(api, up) {
    while (!hasEnded(up) && (await cluster.tryOn("w1", "grep -x 2 /etc/bulkhead/trust-generation")).exitCode !== 0) {
      await sleep(3000);
    }
    api.signInAs(YAML.parse(await cluster.on("cp1", "cat /etc/kubernetes/admin.conf")).users[0].user);
  }

  beforeAll(async () => {
    cluster = await TestCluster.create("trust", doors.kubelets, { controlPlaneController: {} });
    await cluster.up();
    await cluster.apply(secret("kept"));
    await Promise.all([startWeb(cluster, "w1"), startApiUser(cluster, "w2")]);
    [loot, keysBefore] = [await steal(cluster, "cp1", "w1"), await privateKeys(cluster)];
  });
  afterAll(() => cluster?.dispose());

  test("beforehand, the loot gets in at every door", async () => {
    expect(await whatGetsIn(cluster, "cp1", loot, doors)).toHaveLength(5 * 8 + 3 + 6);
  });

  test(
    "one up rotates, no request fails, and a pod that uses the API does not notice",
    async () => {
      const api = new ApiClient(cluster);
      cluster.config.trust = { generation: 2 };
      async function rotate() {
        const up = cluster.tryUp();
        await switchCredential(api, up);
        const { exitCode, all } = await up;
        if (exitCode !== 0) throw new Error(brief(all));
        await cluster.exportKubeconfig();
      }
      await whileProbing(cluster, "w1", () => whileCallingApi(cluster, "kept", rotate, api));
      await expectApiUserUndisturbed(cluster);
    },
    30 * 60_000,
  );

  test("afterwards the API servers, the kubelets and etcd refuse all of it", async () => {
    await eventually(async () => expect(await whatGetsIn(cluster, "cp1", loot, doors)).toEqual([]), 30);
    const published = await cluster.get("-n", "kube-system", "configmap", "extension-apiserver-authentication");
    for (const bundle of ["client-ca-file", "requestheader-client-ca-file"]) {
      expect(published.data[bundle].match(/BEGIN/g)).toHaveLength(1);
    }
  });

  test("no old key but the one for Secrets is left in the state, and a token's Secret holds one that works", async () => {
    const old = Object.values(keysBefore);
    const kept = Object.entries(await privateKeys(cluster)).filter(([, key]) => old.includes(key));
    expect(kept.map(([name]) => name)).toEqual(["cluster-encryption-1"]);
    const review = {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenReview",
      spec: { token: await tokenInSecret(cluster) },
    };
    const { stdout } = await cluster.tryKubectl(["create", "-o", "json", "-f", "-"], review);
    expect(JSON.parse(stdout).status.authenticated).toBe(true);
  });

  test("the cluster is sound, and going back is refused", async () => {
    await cluster.expectSound();
    expect(await cluster.refusal((config) => delete config.trust)).toContain("would cut members off");
  });
});
