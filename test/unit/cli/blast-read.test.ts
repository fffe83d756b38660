// The scripts that read a cluster, with files in the place of the API server.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { blastRadius } from "../../../cli/blast-radius";
import { analyse } from "../../../cli/blast-radius/analyse";
import { parseObjects, reviewerOn } from "../../../cli/blast-radius/read";
import { cliScript } from "../../../cli/remote/scripts";
import { readScript } from "../../../components/hosts/scripts";
import { Fixture, named } from "./blast-fixtures";
import { inventoryOf, nodeNamed, temporaryFolder } from "./fixtures";

const folder = temporaryFolder();
const write = (name: string, value: unknown) => fs.writeFileSync(path.join(folder, name), JSON.stringify(value));
const bash = (...lines: string[]) =>
  execFileSync("bash", ["-euo", "pipefail", "-c", lines.join("\n")], { cwd: folder, encoding: "utf8", stdio: "pipe" });

const HUSH = "hush-hush";
const uses = ["pull", "env", "init", "debug", "volume", "projected", "inline", "file", "stage", "scratch"];
const expected = uses
  .map((name) => `app/${name}`)
  .concat("app/own", "shop/publish")
  .sort();
const annotations = { "kubectl.kubernetes.io/last-applied-configuration": HUSH };
const { objects } = new Fixture().pod(
  "app/all",
  "w1",
  {
    imagePullSecrets: [{ name: "pull" }],
    containers: [{ args: [HUSH], env: [{ name: "A", value: HUSH }, { valueFrom: { secretKeyRef: { name: "env" } } }] }],
    initContainers: [{ envFrom: [{ secretRef: { name: "init" } }, { configMapRef: { name: "unused" } }] }],
    ephemeralContainers: [{ envFrom: [{ secretRef: { name: "debug" } }] }],
    volumes: [
      { name: "a", secret: { secretName: "volume" } },
      { name: "b", projected: { sources: [{ secret: { name: "projected" } }, { configMap: { name: "unused" } }] } },
      { name: "c", csi: { nodePublishSecretRef: { name: "inline" }, volumeAttributes: { password: HUSH } } },
      { name: "d", azureFile: { secretName: "file" } },
      { name: "e", persistentVolumeClaim: { claimName: "claim" } },
      { name: "f", ephemeral: { volumeClaimTemplate: {} } },
    ],
  },
  { annotations },
);
objects.secrets.push(...[...expected, "app/unused"].map((name) => named(name, { annotations })));
const volume = (claim: string, csi: object) => ({
  ...named(claim),
  spec: { claimRef: { namespace: "app", name: claim }, csi },
});
objects.persistentvolumes.push(
  volume("claim", {
    nodeStageSecretRef: { namespace: "app", name: "stage" },
    nodePublishSecretRef: { namespace: "shop", name: "publish" },
    controllerPublishSecretRef: { namespace: "app", name: "unused" },
  }),
  volume("all-f", { nodeExpandSecretRef: { namespace: "app", name: "scratch" } }),
  volume("another", { nodeStageSecretRef: { namespace: "app", name: "unused" } }),
);

/** Pods come in two pages. */
function collect(failing = "none"): string {
  for (const [list, items] of Object.entries(objects)) write(list, { metadata: {}, items });
  write("pods", { metadata: { continue: "a+b" }, items: objects.pods.slice(0, 2) });
  write("more-pods", { metadata: {}, items: objects.pods.slice(2) });
  write("none", { metadata: {}, items: [] });
  bash(
    `FILE=$PWD/collected; fail() { echo "$*" >&2; exit 1; }; sed() { :; }`,
    `api() { echo "$*" >>calls; [[ $2 != */${failing} ]] || return 22
      case $* in *continue=a%2Bb*) cat more-pods ;; *Selector=*) cat none ;; *) cat "\${2##*/}" ;; esac; }`,
    cliScript("blast-radius/scripts/collect.sh"),
  );
  return gunzipSync(fs.readFileSync(path.join(folder, "collected")))
    .toString()
    .trim();
}

test("what is collected gives the same report as the whole objects, and holds no value", async () => {
  const collected = collect();
  const report = analyse({ ...(await parseObjects(collected.split("\n"))), podSecurity: objects.podSecurity });
  expect(report).toEqual(analyse(objects));
  expect(report.nodes[1].secrets.own).toEqual(expected);
  expect(collected).not.toContain(HUSH);
  const calls = fs.readFileSync(path.join(folder, "calls"), "utf8").split("\n");
  expect(calls.filter((call) => call.includes("/secrets"))).toEqual(
    Array(2).fill(expect.stringContaining("as=PartialObjectMetadataList")),
  );
});

test("a list that fails, or is missing, is not taken for an empty one", async () => {
  const lines = collect().split("\n");
  await expect(parseObjects(lines.filter((line) => !line.includes('"list":"roles"')))).rejects.toThrow("without roles");
  expect(() => collect("rolebindings")).toThrow("did not list rolebindings");
  expect(fs.existsSync(path.join(folder, "collected"))).toBe(false);
});

test("Pod Security's defaults come from the admission config", async () => {
  const lines = collect().split("\n");
  const given = async (admission: string) =>
    (await parseObjects([...lines, JSON.stringify({ admission })])).podSecurity;
  const plugin =
    "{ name: PodSecurity, configuration: { defaults: { enforce: baseline }, exemptions: { namespaces: [a] } } }";
  expect(await given(`plugins: [{ name: Other }, ${plugin}]`)).toEqual({
    enforce: "baseline",
    exemptNamespaces: ["a"],
  });
  expect(await given("plugins: []")).toBeUndefined();
});

describe("the record of a lost node", () => {
  function record(pods: object[], earlier: object[] = [], { incarnation = 0, refused = false } = {}) {
    write("pods", { items: pods });
    write("persistentvolumes", { items: objects.persistentvolumes });
    write("configmaps", { items: earlier });
    write("known.json", { w1: { role: "worker", incarnation } });
    const printed = bash(
      `exec 2>&1; within() { "\${@:2}"; }; api() { local path=\${2%%\\?*}; cat "\${path##*/}"; }`,
      `query() { echo w1; }; kube() { ${!refused}; }`,
      readScript("lib/lost.sh"),
      "record_lost_nodes",
    );
    return { printed, stored: JSON.parse(fs.readFileSync(path.join(folder, "lost.json"), "utf8")) };
  }
  const onW1 = objects.pods.filter(({ spec }) => spec.nodeName === "w1");

  test("names what the analysis names for the live node", () => {
    const { printed, stored } = record(onW1);
    const [live, lost] = analyse({ ...objects, configmaps: [stored] }, "w1").nodes;
    expect([lost.secrets, lost.accounts]).toEqual([live.secrets, live.accounts]);
    expect(printed).toContain(`Rotate the Secrets of its pods: ${expected.join(", ")}.`);
  });

  test("outlasts a repeat that finds no pod, and is not handed on to the next machine", () => {
    const { stored } = record(onW1);
    expect(record([], [stored]).stored).toEqual(stored);
    expect(record([], [stored], { incarnation: 1 }).printed).toContain("Its pods used no Secret.");
  });

  test("does not stop the step if it cannot be stored", () => {
    expect(record(onW1, [], { refused: true }).printed).toMatch(/app\/own.*could not be stored/s);
  });
});

describe("the command", () => {
  const inventory = inventoryOf(nodeNamed("dead", "control-plane"), nodeNamed("cp", "control-plane"));
  const allowing = async (_: string, { REVIEWS }: Record<string, string>) => ({
    exitCode: 0,
    stdout: REVIEWS ? "1".repeat(JSON.parse(gunzipSync(Buffer.from(REVIEWS, "base64")).toString()).length) : "",
  });
  const run = (node?: string, sent = gzipSync(collect())) => {
    const open = ({ host }: any): any => ({
      run: host === "dead" ? () => Promise.reject(new Error("no route")) : allowing,
      download: async (_: string, file: string) => fs.writeFileSync(file, sent),
      close: async () => undefined,
    });
    return blastRadius(inventory, node, { open, timeout: 30 });
  };

  test("passes a dead control plane, and takes a name as it is typed", async () => {
    expect(await run(" W1 ")).toMatchObject({ nodes: [{ name: "w1" }], reviews: { unanswered: 0 } });
  });

  test("says which nodes there are", () => expect(run("w3")).rejects.toThrow(/no node "w3".*cp, w1, w2/));

  test("refuses a file that was cut short", () =>
    expect(run("w1", gzipSync(collect()).subarray(0, -20))).rejects.toThrow("unexpected end of file"));

  test("asks in runs that fit in 4 KiB, and refuses a short answer", async () => {
    const reviews = Array(2500).fill({ resourceAttributes: {} });
    const remote: any = { run: jest.fn(allowing) };
    expect(await reviewerOn(remote, "c1")(reviews)).toHaveLength(2500);
    expect(remote.run).toHaveBeenCalledTimes(3);
    remote.run.mockResolvedValue({ exitCode: 0, stdout: "11" });
    await expect(reviewerOn(remote, "c1")(reviews)).rejects.toThrow("no answer");
  });
});
