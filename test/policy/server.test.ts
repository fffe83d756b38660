import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import { AnalyzerClient } from "@pulumi/pulumi/proto/analyzer_grpc_pb";
import * as proto from "@pulumi/pulumi/proto/analyzer_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { defineRule } from "../../policy/src/core/rule";
import { rules } from "../../policy/src/rules";
import { analyzeResource } from "../../policy/src/server/analyze";
import { describePack } from "../../policy/src/server/info";
import { Pack } from "../../policy/src/server/pack";
import { SIGNATURES, SIGNATURE_KEY } from "../../policy/src/server/properties";
import { unknown } from "./support/judge";

const { ADVISORY, MANDATORY, DISABLED } = proto.EnforcementLevel;
const KEY = "tls:index/privateKey:PrivateKey";
const processes: ChildProcess[] = [];
const clients: Record<string, any> = {};

beforeAll(async () => {
  for (const server of ["sdk", "ours"]) {
    const pack = spawn(process.execPath, [path.join(__dirname, "programs/ordinary-policies.cjs"), server], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    processes.push(pack);
    const [port] = await Promise.race([once(pack.stdout, "data"), once(pack, "exit")]);
    clients[server] = new AnalyzerClient(`127.0.0.1:${String(port).trim()}`, credentials.createInsecure());
  }
});
afterAll(() => {
  for (const client of Object.values(clients)) client.close();
  for (const pack of processes) pack.kill();
});

const ask = (server: string, method: string, request: object): Promise<any> =>
  promisify(clients[server][method]).call(clients[server], request);

/** Our answer, once it has proved to be the SDK's too. Only the reasons why a policy does not apply may differ. */
async function askBoth(method: string, request: object): Promise<any> {
  const [theirs, ours] = [await ask("sdk", method, request), await ask("ours", method, request)];
  const comparable = (response: any) => ({ ...response.toObject(), notApplicableList: undefined });
  expect(comparable(ours)).toEqual(comparable(theirs));
  return ours;
}

async function configure(levels: Record<string, proto.EnforcementLevel>): Promise<void> {
  const request = new proto.ConfigureAnalyzerRequest();
  for (const [name, level] of Object.entries(levels)) {
    const config = new proto.PolicyConfig().setProperties(Struct.fromJavaScript({ limit: 7 }));
    request.getPolicyconfigMap().set(name, config.setEnforcementlevel(level));
  }
  await askBoth("configure", request);
}

const secret = (value: unknown) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value });
const asset = (source: object) => ({ [SIGNATURE_KEY]: SIGNATURES.asset, ...source });
const fill = (message: any, type: string, name: string, props: any = {}) =>
  message
    .setType(type)
    .setName(name)
    .setUrn(`urn:${name}`)
    .setProperties(Struct.fromJavaScript(props))
    .setOptions(new proto.AnalyzerResourceOptions().setProtect(true));
const request = (type: string, props: object, name = "it") => fill(new proto.AnalyzeRequest(), type, name, props);
const findings = (response: proto.AnalyzeResponse) =>
  response
    .getDiagnosticsList()
    .map((found) => [found.getPolicyname(), found.getEnforcementlevel(), found.getMessage()]);

describe("ordinary policies are served as the SDK serves them", () => {
  beforeEach(() => configure({ arguments: MANDATORY }));

  test("their description and initial config", async () => {
    expect((await askBoth("getAnalyzerInfo", new Empty())).getPoliciesList()).toHaveLength(6);
  });

  test("their arguments and levels", async () => {
    const tags = new proto.AnalyzerStackConfigureRequest();
    tags.getTagsMap().set("team", "shop");
    await askBoth("configureStack", tags);
    const provider = new proto.AnalyzerProviderResource().setProperties(Struct.fromJavaScript({ region: "north" }));
    const props = { algorithm: "RSA", password: secret("a"), file: asset({ text: "b" }) };
    expect(findings(await askBoth("analyze", request(KEY, props).setProvider(provider)))).toEqual([
      ["arguments", MANDATORY, 'About arguments.\n["it","urn:it","a",true,true,"north",[["team","shop"]],{"limit":7}]'],
      ["typed", MANDATORY, "About typed.\nRSA"],
      ["labels", MANDATORY, "About labels."],
    ]);
  });

  test("one that is disabled, and one for another type", async () => {
    await configure({ arguments: DISABLED, labels: ADVISORY });
    const response = await askBoth("analyze", request("a:b:C", {}));
    expect(findings(response)).toEqual([["labels", ADVISORY, "About labels."]]);
    expect(response.toObject().notApplicableList).toMatchObject([{ policyName: "typed" }]);
  });

  test("remediations follow each other, and keep secrets, assets and unknown values", async () => {
    const kept = { file: asset({ path: "a" }), later: unknown, token: secret({ id: 1 }) };
    const props = { ...kept, password: secret("a"), nested: { list: [secret("first"), null] } };
    const response = await askBoth("remediate", request("a:b:C", props));
    expect(response.getRemediationsList().at(-1).getProperties().toJavaScript()).toEqual({
      ...kept,
      password: secret("a-rotated"),
      nested: { list: [secret("first"), null, secret("added")] },
      length: 9,
    });
  });

  test("the stack's graph", async () => {
    const [parent, source] = ["parent", "source"].map((name) => fill(new proto.AnalyzerResource(), "a:b:C", name));
    const key = fill(new proto.AnalyzerResource(), KEY, "key").setParent("urn:parent");
    key.setDependenciesList(["urn:source", "urn:gone"]);
    key
      .getPropertydependenciesMap()
      .set("algorithm", new proto.AnalyzerPropertyDependencies().setUrnsList(["urn:source"]));
    const stack = new proto.AnalyzeStackRequest().setResourcesList([parent, source, key]);
    expect(findings(await askBoth("analyzeStack", stack))).toEqual([
      ["graph", ADVISORY, "About graph.\nparent,source,source"],
    ]);
  });

  test.each(["sdk", "ours"])(
    "%s: reading an unknown value gives an advisory, and a bug fails the request",
    async (server) => {
      expect(findings(await ask(server, "analyze", request(KEY, { algorithm: unknown })))).toContainEqual([
        "typed",
        ADVISORY,
        expect.stringMatching(/can't run.*\.algorithm/),
      ]);
      await expect(ask(server, "analyze", request(KEY, {}, "fatal"))).rejects.toThrow("A bug in a policy");
    },
  );
});

test("an ordinary policy can read an empty asset", async () => {
  const [[, , message]] = findings(await ask("ours", "analyze", request("a:b:C", { file: asset({}) })));
  expect(message).toContain('"urn:it",null,true');
});

test.each([
  [{}, MANDATORY],
  [{ all: "advisory" as const }, ADVISORY],
])("an option in the initial config leaves its rule's level alone, beside %j", (more, level) => {
  const info = describePack(new Pack("ours", "1.0.0", rules, []), { "certificate-lifetime": { maxDays: 9 }, ...more });
  expect(info.getInitialconfigMap().get("certificate-lifetime")?.getEnforcementlevel()).toBe(level);
});

test.each([
  ["our pack", {}, "1 to 100 letters"],
  ["ours", { name: "all" }, 'named "all"'],
  [
    "ours",
    { options: { enforcementLevel: rules.find((rule) => rule.options?.maxDays)!.options!.maxDays } },
    "No option can",
  ],
])("a wrong name is refused: case %#", (name, change, message) => {
  expect(() => new Pack(name, "1.0.0", [{ ...rules[0], ...change }], [])).toThrow(message);
});

test("a rule keeps its state between resources, under either name", async () => {
  const createNames = (): string[] => [];
  const rule = defineRule({
    ...rules[0],
    *check({ name }, { state, remembered }) {
      remembered(createNames).push(name);
      yield { cause: `Seen ${state(createNames).join()}.` };
    },
  });
  const pack = new Pack("ours", "1.0.0", [rule], []);
  await analyzeResource(pack, request("a:b:C", {}, "a"));
  const [[, , message]] = findings(await analyzeResource(pack, request("a:b:C", {}, "b")));
  expect(message).toContain("Seen a,b.");
});
