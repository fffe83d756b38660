import path from "node:path";
import { imageLayout } from "../images";
import { kubernetesPackages } from "../packages";
import { containerdPackage } from "../packages/containerd";
import { cached } from "../setup/cache";
import { prepareMachine } from "../setup/machine";
import { runContained } from "../setup/run";
import type { Flavour } from "../versions";
import { bareDebian, preparedDebian } from "./debian";

/** What a new host's disk starts from. Hosts share it and never write to it. */
export interface System {
  /** Overlay layers, topmost first. */
  layers: string[];
  /** The first contents of /var/lib/containerd. */
  containerdRoot?: string;
  maskedUnits?: string[];
}

export async function bareSystem(): Promise<System> {
  await prepareMachine();
  return { layers: [await bareDebian()] };
}

export async function preparedSystem(version: string, flavour: Flavour = {}): Promise<System> {
  const { current } = flavour;
  await prepareMachine();
  const parts = await Promise.all([
    preparedDebian(),
    kubernetesPackages(version),
    imageLayout(version, flavour),
    ...(current ? [containerdPackage()] : []),
  ]);
  const script = "systems/install-kubernetes.sh";
  const built = await cached({
    name: `system-${version}${current ? "-current" : ""}`,
    activity: `installing Kubernetes ${version} and its images`,
    inputs: parts,
    files: [script],
    build: (directory) => runContained(script, [directory, ...parts]),
  });
  return {
    layers: [path.join(built, "root"), parts[0]],
    containerdRoot: path.join(built, "containerd"),
    // Bulkhead runs haproxy from a unit of its own, and turns this one off when it installs the package.
    maskedUnits: ["haproxy.service"],
  };
}
