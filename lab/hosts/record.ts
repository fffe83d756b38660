import fs from "node:fs";
import path from "node:path";
import { hostsDir } from "../paths";
import type { System } from "../systems";

export interface LabHost {
  name: string;
  address: string;
  /** The ed25519 host key, as an authorized_keys line. */
  hostKey: string;
}

export interface ContainerRecord extends LabHost {
  system: System;
}

export interface GuestRecord extends LabHost {
  /** The folder of the image that its disk was copied from. */
  image: string;
  /** What its firmware reports as the product's UUID. */
  uuid: string;
}

export type HostRecord = ContainerRecord | GuestRecord;

export function isGuest(host: HostRecord): host is GuestRecord {
  return "image" in host;
}

/** A name becomes a folder, a cgroup and a host name. */
const validName = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

export function hostDir(name: string): string {
  if (validName.test(name)) return path.join(hostsDir, name);
  throw new Error(`"${name}" cannot name a lab host: use up to 63 lower-case letters, digits and inner hyphens.`);
}

function recordFile(name: string): string {
  return path.join(hostDir(name), "host.json");
}

/** A host exists from the moment that it has a record, which is after its disk is whole. */
export function saveRecord(record: HostRecord): void {
  const file = recordFile(record.name);
  fs.writeFileSync(`${file}.new`, JSON.stringify(record));
  fs.renameSync(`${file}.new`, file);
}

export function dropRecord(name: string): void {
  fs.rmSync(recordFile(name), { force: true });
}

export function findRecord(name: string): HostRecord | undefined {
  const file = recordFile(name);
  return fs.existsSync(file) ? (JSON.parse(fs.readFileSync(file, "utf8")) as HostRecord) : undefined;
}

/** Includes hosts that an interruption left half made. */
export function hostFolders(): string[] {
  return fs.existsSync(hostsDir) ? fs.readdirSync(hostsDir).filter((name) => validName.test(name)) : [];
}

export function allRecords(): HostRecord[] {
  return hostFolders().flatMap((name) => findRecord(name) ?? []);
}

export function requireRecord(name: string): HostRecord {
  const record = findRecord(name);
  if (record) return record;
  const known = allRecords().map((each) => each.name);
  const hint = known.length > 0 ? `It has ${known.join(", ")}.` : 'Start some with "bulkhead lab up".';
  throw new Error(`The lab has no host "${name}". ${hint}`);
}
