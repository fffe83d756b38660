import execa from "execa";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { cached } from "../../../lab/setup/cache";
import { condaInstall } from "../../../lab/setup/download";
import type { Resources } from "./resource-stack";

const snake = (name: string) => name.replace(/(?<!^)[A-Z]/g, "_$&").toLowerCase();
const camel = (name: string) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const mapKeys = (value: object, rename: (key: string) => string, convert = (item: any) => item): object =>
  Object.fromEntries(Object.entries(value).map(([key, item]) => [rename(key), convert(item)]));

/** Runs a list of tls resources on terraform-provider-tls, the code that @pulumi/tls wraps. */
export async function openUpstream() {
  const prefix = await cached({
    name: "opentofu-tls",
    activity: "downloading OpenTofu and terraform-provider-tls",
    build: (to) => condaInstall(to, ["opentofu", "terraform-provider-tls==4.3.0"]),
  });
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "upstream-tls-"));
  const tofu = async (line: string, ...more: string[]) =>
    (await execa(path.join(prefix, "bin", "tofu"), [...line.split(" "), ...more], { cwd })).stdout;
  const required_providers = { tls: { source: "registry.terraform.io/hashicorp/tls" } };

  function declare(resources: Resources) {
    const typeOf = (name: string) => `tls_${snake(resources[name]!.type.replace("tls.", ""))}`;
    const convert = (value: any): unknown => {
      if (typeof value === "string") {
        return value.replace(
          /^\$\{(\w+)\.(\w+)\}$/,
          (_, name, output) => `\${${typeOf(name)}.${name}.${snake(output)}}`,
        );
      }
      if (Array.isArray(value) || typeof value !== "object") return value;
      return mapKeys(value, (key) => (key === "streetAddresses" ? "street_address" : snake(key)), convert);
    };
    const resource = Object.entries(resources).map(([name, { args }]) => ({
      [typeOf(name)]: { [name]: convert(args) },
    }));
    fs.writeFileSync(path.join(cwd, "main.tf.json"), JSON.stringify({ terraform: { required_providers }, resource }));
  }

  return {
    async up(resources: Resources): Promise<Record<string, any>> {
      declare(resources);
      await tofu("init", `-plugin-dir=${path.join(prefix, "plugins")}`);
      await tofu("apply -auto-approve");
      const made = JSON.parse(await tofu("show -json")).values.root_module.resources;
      return Object.fromEntries(made.map(({ name, values }: any) => [name, mapKeys(values, camel)]));
    },
    async plan(resources: Resources): Promise<Record<string, string>> {
      declare(resources);
      await tofu("plan -refresh=false -out=plan");
      const changes = JSON.parse(await tofu("show -json plan")).resource_changes;
      return Object.fromEntries(
        changes
          .map(({ name, change: { actions } }: any) => [name, actions.length === 2 ? "replace" : actions[0]])
          .filter(([, action]: string[]) => action !== "no-op"),
      );
    },
    remove: () => fs.rmSync(cwd, { recursive: true }),
  };
}
