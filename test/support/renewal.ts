import fs from "node:fs";
import path from "node:path";

/** Makes every leaf due at the next `up`. The tls provider goes by the end date in state, so this is as good as waiting. */
export async function ageCertificates(cluster) {
  const state = JSON.parse((await cluster.stack.run(["stack", "export"])).stdout);
  const leaves = state.deployment.resources.filter(
    ({ type, inputs }) => type.endsWith(":LocallySignedCert") && inputs.earlyRenewalHours > 0,
  );
  expect(leaves).not.toEqual([]);
  for (const { outputs } of leaves) outputs.validityEndTime = new Date(Date.now() + 30 * 60_000).toISOString();
  const file = path.join(cluster.stack.dir, "aged.json");
  fs.writeFileSync(file, JSON.stringify(state));
  expect(await cluster.stack.run(["stack", "import", "--file", file])).toMatchObject({ exitCode: 0 });
}
