import { gzipSync } from "node:zlib";
import YAML from "yaml";
import type { Fixture } from "./judge";

export const TOKEN = "k7x2qm.w9d4hz1rb6tj3vfy";
export const BOOTSTRAP = "/etc/kubernetes/bootstrap-kubelet.conf";
export const JOIN = `kubeadm join 10.0.0.1:6443 --token ${TOKEN} --discovery-token-ca-cert-hash sha256:1234`;
export const SKIP_CA = "--discovery-token-unsafe-skip-ca-verification";
export const UNSAFE_JOIN = `kubeadm join 10.0.0.1:6443 --token ${TOKEN} ${SKIP_CA}`;

export const base64 = (text: string | Buffer) => Buffer.from(text).toString("base64");
export const gzip64 = (text: string) => base64(gzipSync(text));
export const lines = (...parts: string[]) => `${parts.join("\n")}\n`;
export const cloudConfig = (config: object) => `#cloud-config\n${YAML.stringify(config)}`;

export const resource = (type: string, props: object, name = "it", sources?: Fixture["sources"]): Fixture => ({
  type,
  name,
  props,
  sources,
});

export const remote = (create: unknown, more: object = {}, name?: string, sources?: Fixture["sources"]) =>
  resource(
    "command:remote:Command",
    { connection: { host: name ?? "a", hostKey: "ssh-ed25519 AAAA" }, create, ...more },
    name,
    sources,
  );

export const instance = (userData: unknown, name?: string, sources?: Fixture["sources"]) =>
  resource("aws:ec2/instance:Instance", { userData }, name, sources);

export const azureVm = (osProfile: object, more: object = {}) =>
  resource("azure-native:compute:VirtualMachine", { osProfile, ...more });

export const runCommand = (script: unknown, more: object = {}) =>
  resource("azure-native:compute:VirtualMachineRunCommandByVirtualMachine", { source: { script }, ...more });

export const extension = (settings: object) =>
  resource("azure-native:compute:VirtualMachineExtension", { type: "CustomScript", ...settings });

export const configMap = (text: string) => resource("kubernetes:core/v1:ConfigMap", { data: { "config.yaml": text } });

export const kubernetes = (object: any): Fixture =>
  resource(
    `kubernetes:${object.apiVersion?.includes("/") ? object.apiVersion : "core/v1"}:${object.kind}`,
    object,
    object.metadata?.name,
  );

export const tls = (kind: string, props: object, name?: string, sources?: Fixture["sources"]) =>
  resource(`tls:index/${kind[0].toLowerCase()}${kind.slice(1)}:${kind}`, props, name, sources);
