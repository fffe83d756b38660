import { readFileSync } from "node:fs";
import { labFile } from "../paths";
import {
  currentContainerdVersion,
  currentCorednsVersion,
  localPathVersion,
  metricsServerVersion,
  policyEngineVersion,
} from "../versions";
import { goProgram, goPrograms } from "./build";

/** The folder that holds containerd, its shim for runc, and ctr. */
export function compiledContainerd(): Promise<string> {
  const module = "github.com/containerd/containerd/v2";
  const names = ["containerd", "containerd-shim-runc-v2", "ctr"];
  return goPrograms({
    name: "containerd",
    version: currentContainerdVersion,
    modules: [module],
    programs: Object.fromEntries(names.map((name) => [name, `${module}/cmd/${name}`])),
    tags: ["urfave_cli_no_docs", "no_btrfs", "no_devmapper", "no_zfs"],
    variables: { [`${module}/version.Version`]: `v${currentContainerdVersion}` },
  });
}

/** The folder that holds these of etcd, etcdctl and etcdutl, each of which is a module of its own. */
export function compiledEtcd(version: string, names: string[]): Promise<string> {
  const modules = names.map((name) => `go.etcd.io/etcd/${name === "etcd" ? "server" : name}/v3`);
  const programs = Object.fromEntries(names.map((name, index) => [name, modules[index]!]));
  return goPrograms({ name: "etcd", version, modules, programs });
}

export function compiledCoredns(): Promise<string> {
  return goProgram({
    name: "coredns",
    version: currentCorednsVersion,
    modules: ["github.com/coredns/coredns"],
    programs: { coredns: "." },
    main: readFileSync(labFile("go/coredns.go"), "utf8"),
  });
}

export function compiledPolicyEngine(): Promise<string> {
  const module = "sigs.k8s.io/kube-network-policies";
  return goProgram({
    name: "kube-network-policies",
    version: policyEngineVersion,
    modules: [module],
    programs: { netpol: `${module}/cmd` },
    patch: {
      module: "github.com/google/nftables",
      file: "expr/queue.go",
      replace: ["(e *Queue) marshal(", "(e *Queue) marshalAsReleased("],
      addition: readFileSync(labFile("go/nfqueue.go"), "utf8"),
    },
  });
}

export function compiledMetricsServer(): Promise<string> {
  const module = "sigs.k8s.io/metrics-server";
  return goProgram({
    name: "metrics-server",
    version: metricsServerVersion,
    modules: [module],
    programs: { "metrics-server": `${module}/cmd/metrics-server` },
    variables: { "k8s.io/client-go/pkg/version.gitVersion": `v${metricsServerVersion}` },
  });
}

export function compiledLocalPathProvisioner(): Promise<string> {
  const module = "github.com/rancher/local-path-provisioner";
  return goProgram({
    name: "local-path-provisioner",
    version: localPathVersion,
    modules: [module],
    programs: { "local-path-provisioner": module },
    variables: { "main.VERSION": `v${localPathVersion}` },
  });
}
