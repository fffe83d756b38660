import fs from "node:fs/promises";
import path from "node:path";
import sshpk from "sshpk";
import { labLogin } from "../login";
import { labNetwork } from "../network";
import { run } from "../setup/run";
import { execOnGuest } from "./agent";

export const seedFile = "seed.iso";

/** cloud-init is the slowest part of an emulated boot, so it turns itself off once its work is on the disk. */
const offSwitch = "/etc/cloud/cloud-init.disabled";

function userData(name: string, hostKeys: Record<string, sshpk.PrivateKey>): object {
  const { user, publicKey } = labLogin();
  const keyFiles = Object.entries(hostKeys).flatMap(([type, key]) => [
    [`${type}_private`, key.toString("openssh")],
    [`${type}_public`, key.toPublic().toString("ssh")],
  ]);
  return {
    users: [{ name: user, shell: "/bin/bash", sudo: "ALL=(ALL) NOPASSWD: ALL", ssh_authorized_keys: [publicKey] }],
    disable_root: false,
    ssh_authorized_keys: [publicKey],
    ssh_keys: Object.fromEntries(keyFiles),
    manage_etc_hosts: true,
    hostname: name,
    runcmd: [`sync && touch ${offSwitch} && sync`],
  };
}

function networkConfig(address: string): object {
  const { gateway } = labNetwork;
  const subnet = { type: "static", address: `${address}/24`, gateway, dns_nameservers: [gateway] };
  return { version: 1, config: [{ type: "physical", name: "eth0", subnets: [subnet] }] };
}

/** Writes the volume from which cloud-init's NoCloud source reads a guest's identity. Gives the ed25519 host key. */
export async function writeSeed(folder: string, name: string, address: string, instanceId: string): Promise<string> {
  // Two kinds, as on a real host, where a client has to ask for the kind that it has pinned.
  const hostKeys = { ed25519: sshpk.generatePrivateKey("ed25519"), ecdsa: sshpk.generatePrivateKey("ecdsa") };
  const files = {
    "meta-data": JSON.stringify({ "instance-id": instanceId, "local-hostname": name }),
    "user-data": `#cloud-config\n${JSON.stringify(userData(name, hostKeys))}`,
    "network-config": JSON.stringify(networkConfig(address)),
  };
  for (const [file, text] of Object.entries(files)) await fs.writeFile(path.join(folder, file), text);
  await run(["genisoimage", "-output", seedFile, "-volid", "cidata", "-rock", ...Object.keys(files)], { cwd: folder });
  return hostKeys.ed25519.toPublic().toString("ssh").split(" ", 2).join(" ");
}

export async function isProvisioned(name: string): Promise<boolean> {
  return (await execOnGuest(name, ["test", "-e", offSwitch])).exitCode === 0;
}
