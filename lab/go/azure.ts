// What `azure.cloudProvider` runs. Each gives the path of its program.
import { readFileSync } from "node:fs";
import { labFile } from "../paths";
import { azureVersions } from "../versions";
import { goProgram } from "./build";

export function compiledCloudController(): Promise<string> {
  const module = "sigs.k8s.io/cloud-provider-azure";
  return goProgram({
    name: "cloud-provider-azure",
    version: azureVersions.cloudController,
    modules: [module],
    programs: { "cloud-controller-manager": `${module}/cmd/cloud-controller-manager` },
  });
}

export function compiledDiskDriver(): Promise<string> {
  const module = "sigs.k8s.io/azuredisk-csi-driver";
  return goProgram({
    name: "azuredisk-csi-driver",
    version: azureVersions.diskDriver,
    modules: [module],
    asMainModule: true,
    programs: { azurediskplugin: "./pkg/azurediskplugin" },
    variables: { [`${module}/pkg/azuredisk.driverVersion`]: `v${azureVersions.diskDriver}` },
  });
}

export function compiledCsiSidecar(name: "provisioner" | "attacher" | "resizer"): Promise<string> {
  const version = azureVersions[name];
  return goProgram({
    name: `csi-${name}`,
    version,
    modules: [`github.com/kubernetes-csi/external-${name}/v${parseInt(version)}`],
    asMainModule: true,
    programs: { [`csi-${name}`]: `./cmd/csi-${name}` },
  });
}

/** node-driver-registrar is not published as a Go module. */
export function compiledRegistrar(): Promise<string> {
  return goProgram({
    name: "csi-registrar",
    version: "0.35.7",
    modules: ["k8s.io/kubelet"],
    programs: { "csi-node-driver-registrar": "." },
    main: readFileSync(labFile("go/registrar.go"), "utf8"),
  });
}
