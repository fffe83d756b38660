import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { survey } from "../../../cli/check/survey";
import { findTargets, type Target } from "../../../cli/check/targets";
import { formatSurvey } from "../../../cli/check/text";
import type { RemoteFactory, RunResult } from "../../../cli/remote";
import type { Stack } from "../../../cli/stack";
import { offerSurvey } from "../../../components/cluster/offer-survey";
import { LabStack } from "../../../lab/pulumi";
import { sshKeyPair } from "../../support/ssh-key-pair";
import { program } from "../../support/stand-ins/resource-stack";
import { nodeNamed } from "./fixtures";

afterEach(() => jest.restoreAllMocks());

describe("learning the hosts from a real preview", () => {
  const { publicKey, privateKey } = sshKeyPair();
  let stack: LabStack;
  const configure = (kubernetesVersion: string) =>
    stack.setConfig({ hostKey: publicKey, privateKey, kubernetesVersion }, ["privateKey"]);
  beforeAll(async () => {
    stack = await LabStack.open(`check-${process.pid}`, { program: program("half-made-hosts.cjs") });
  });
  afterAll(() => stack.remove());

  test("before any up, it gives the login of a host that exists and the name of one that does not", async () => {
    configure("1.34.3");
    const [cp1, ...rest] = await findTargets(stack);
    expect(cp1).toMatchObject({ cluster: "mine", node: "cp1", known: { settings: { NODE_ADDRESS: "10.213.0.251" } } });
    expect(cp1.known.access).toMatchObject({ host: "10.213.0.251", privateKey: expect.stringContaining("PRIVATE") });
    expect(rest).toEqual([{ cluster: "mine", node: "unmade" }]);
    expect(JSON.parse((await stack.run(["stack", "export"])).stdout).deployment?.resources ?? []).toEqual([]);
  });

  test("a preview that fails shows why", async () => {
    configure("latest");
    await expect(findTargets(stack)).rejects.toThrow(/no host was surveyed[^]*kubernetesVersion/);
  });
});

describe("the socket", () => {
  const sending = (sent: string[], seen?: (socket: string) => void): Stack => ({
    async run(_, { env }) {
      seen?.(env.BULKHEAD_SURVEY_SOCKET);
      for (const text of sent) await once(net.connect(env.BULKHEAD_SURVEY_SOCKET).end(text).resume(), "close");
      return { exitCode: 0, stdout: "" };
    },
  });
  const names = (cluster: string) => `${JSON.stringify({ cluster, names: ["cp1"] })}\n`;

  test("is in a private folder that goes afterwards, and serves several clusters", async () => {
    let folder, mode;
    const seen = (socket: string) => (mode = fs.statSync((folder = path.dirname(socket))).mode & 0o777);
    const targets = await findTargets(sending([names("a"), names("b")], seen));
    expect([mode, fs.existsSync(folder)]).toEqual([0o700, false]);
    expect(formatSurvey(await survey(targets, { parallel: 1, timeout: 1 }))).toMatch(/^a\/cp1\n.*\nb\/cp1\n/);
  });

  test("a program with no Cluster is not a clean one", async () => {
    await expect(findTargets(sending([]))).rejects.toThrow("must create a Cluster");
  });

  test("a message that was cut off is not quoted, nor is a key in a failed preview", async () => {
    await expect(findTargets(sending([`${names("a")}{"privateKey": hush`]))).rejects.toThrow(/^[^{]+Try again\.$/);
    const all = `error: bad ${sshKeyPair().privateKey}`;
    await expect(findTargets({ run: async () => ({ exitCode: 1, stdout: "", all }) })).rejects.toThrow(
      /error: bad \[secret\]$/,
    );
  });

  test("a path that would be cut short is refused", async () => {
    const long = fs.mkdtempSync(path.join(os.tmpdir(), "x".repeat(90)));
    jest.spyOn(os, "tmpdir").mockReturnValue(long);
    await expect(findTargets(sending([names("a")]))).rejects.toThrow("TMPDIR");
    fs.rmdirSync(long);
  });

  test("is not looked for in an ordinary run", () => {
    const connect = jest.spyOn(net, "connect");
    offerSurvey("a", []);
    expect(connect).not.toHaveBeenCalled();
  });
});

describe("surveying", () => {
  const printing = (...lines: string[]): RunResult => ({ exitCode: 0, stdout: ["begin", ...lines].join("\n") });
  const hosts: Record<string, () => Promise<RunResult>> = {
    clean: async () => printing(),
    warned: async () => printing("warning\tKernel\tIt is old."),
    blocked: async () =>
      printing("warning\tKernel\tIt is old.", "obstacle\tPort\tFree 6443.", "obstacle\tCni\tRemove /\u001b[2J."),
    dead: () => Promise.reject(new Error("no route")),
    hung: () => new Promise(() => {}),
    sudoless: async () => ({ exitCode: 1, stdout: "", stderr: "sudo: a password is required" }),
    cut: async () => ({ exitCode: 0, stdout: "of a line.\nwarning\tKernel\tIt is old." }),
  };

  async function surveyed(names: string[], parallel = 10) {
    let [open, mostAtOnce] = [0, 0];
    const remote: RemoteFactory = ({ host }: any): any => ({
      run(script: string, settings: Record<string, string>) {
        execFileSync("bash", ["-n"], { input: script });
        expect(settings).toEqual({ NODE_NAME: host });
        mostAtOnce = Math.max(mostAtOnce, ++open);
        return hosts[host]();
      },
      close: async () => open--,
    });
    const targets = names.map((node): Target => ({
      cluster: "c",
      node,
      known: hosts[node] && {
        access: { ...nodeNamed(node, "worker").access, privateKey: "hush" } as any,
        settings: { NODE_NAME: node },
      },
    }));
    const report = await survey(targets, { parallel, timeout: 0.05 }, remote);
    expect(open).toBe(0);
    expect(JSON.stringify(report)).not.toContain("hush");
    return { ...report, text: formatSurvey(report), mostAtOnce };
  }

  test("warnings alone pass", async () => {
    expect(await surveyed(["clean", "warned"])).toMatchObject({
      verdict: "pass",
      text: "clean: clean\nwarned\n  warning   Kernel: It is old.\nReady: 2 of 2 hosts surveyed, 0 obstacles, 1 warning.",
    });
  });

  test("every obstacle is shown, first and without control codes, and a dead host hides none", async () => {
    const { verdict, text } = await surveyed(["dead", "blocked"]);
    expect(verdict).toBe("fail");
    expect(text.split("\n")).toEqual([
      "dead",
      "  NOT SURVEYED  no route",
      "blocked",
      "  OBSTACLE  Port: Free 6443.",
      "  OBSTACLE  Cni: Remove /?[2J.",
      "  warning   Kernel: It is old.",
      "NOT READY: 1 of 2 hosts surveyed, 2 obstacles, 1 warning.",
    ]);
  });

  test.each([
    ["dead", "no route"],
    ["hung", "--timeout"],
    ["sudoless", "a password is required"],
    ["cut", "output was lost"],
    ["unmade", "not created yet"],
  ])("a host that is %s is not a pass", async (name, says) => {
    expect(await surveyed(["clean", name])).toMatchObject({
      verdict: "incomplete",
      text: expect.stringContaining(says),
    });
  });

  test.each([1, 3])("%i at once", async (parallel) => {
    expect((await surveyed(["clean", "warned", "blocked", "dead"], parallel)).mostAtOnce).toBe(parallel);
  });
});
