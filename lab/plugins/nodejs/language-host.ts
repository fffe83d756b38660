// Stands in for pulumi-language-nodejs: starts the SDK's runner on the program, and nothing else.
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPluginsResponse, RunResponse, type RunRequest } from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { serve, unary } from "../framework/grpc";
import { enterLab } from "../framework/lab-only";
import { notImplemented } from "../framework/values";
import { sdkCommand } from "./sdk-command";

/** The SDK's runner exits with this once it has shown the user the error itself. */
const errorAlreadyShown = 32;

async function run(request: RunRequest): Promise<RunResponse> {
  const info = request.getInfo()!;
  const { typescript = true, tsconfig, ...otherOptions } = info.getOptions()?.toJavaScript() ?? {};
  // `pulumi new` names a package manager, which matters only for installing.
  const refused = Object.keys(otherOptions).find((option) => option !== "packagemanager");
  if (refused) return new RunResponse().setError(notImplemented(`the runtime option ${refused}`));

  const flags = {
    monitor: request.getMonitorAddress(),
    engine: process.argv.at(-1),
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info.getRootDirectory(),
    stack: request.getStack(),
    pwd: info.getProgramDirectory(),
    parallel: request.getParallel(),
    "dry-run": request.getDryrun(),
  };
  const args = [
    sdkCommand("run", info.getProgramDirectory()),
    ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    info.getEntryPoint(),
    ...request.getArgsList(),
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: typescript ? "true" : undefined,
    PULUMI_NODEJS_TSCONFIG_PATH: tsconfig?.toString(),
  };

  const program = spawn(process.execPath, args, { env, stdio: ["ignore", "inherit", "inherit"] });
  process.once("exit", () => program.kill("SIGKILL"));
  const [code, signal] = (await once(program, "exit")) as [number | null, string | null];
  if (code === errorAlreadyShown) return new RunResponse().setBail(true);
  return new RunResponse().setError(code === 0 ? "" : `Program exited with non-zero exit code: ${code ?? signal}`);
}

enterLab();
serve(LanguageRuntimeService, {
  getPluginInfo: unary(() => new PluginInfo()),
  // The toolchain has installed every plugin already.
  getRequiredPlugins: unary(() => new GetRequiredPluginsResponse()),
  run: unary(run),
});
