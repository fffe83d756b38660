import * as pulumi from "@pulumi/pulumi";
import { createHash, createPublicKey } from "node:crypto";
import { z } from "zod";
import { symmetricKey } from "../plan/encryption-key";
import { authoritySchema } from "../plan/pem";
import { parseOrRefuse } from "../plan/problems";
import { ofGeneration } from "../plan/trust";
import { type Authority, createAuthority, createKey, type KeyPair } from "./certificates";

export interface ClusterPkiArgs {
  /** Your own cluster CA. Its key goes to the control planes, so make it for this cluster alone. */
  ca?: { certPem: pulumi.Input<string>; keyPem: pulumi.Input<string> };
  /** How many keys to make for encrypting Secrets. Defaults to 1. */
  encryptionKeys?: number;
  /** The keys before this one are left out. Defaults to 1. */
  oldestEncryptionKey?: number;
  /** Each generation has authorities and a ServiceAccount key of its own. Defaults to 1. */
  generation?: number;
}

/** The authorities and keys that all control planes share. */
export class ClusterPki extends pulumi.ComponentResource {
  readonly ca: KeyPair;
  readonly etcdCa: Authority;
  readonly frontProxyCa: KeyPair;
  readonly serviceAccount: { publicKeyPem: pulumi.Output<string>; keyPem: pulumi.Output<string> };
  /** 32 bytes each, in base64, oldest first. */
  readonly encryptionKeys: pulumi.Output<string>[];
  /** Changes if any authority or the ServiceAccount key does. A cluster's own id starts as this, and never changes. */
  readonly id: pulumi.Output<string>;
  /** Changes only with the cluster CA's key. */
  readonly caKeyId: pulumi.Output<string>;
  /** The `kid` of the tokens that the ServiceAccount key signs. */
  readonly tokenKeyId: pulumi.Output<string>;

  constructor(name: string, args: ClusterPkiArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("bulkhead:index:ClusterPki", name, {}, opts);
    const { generation = 1, encryptionKeys = 1, oldestEncryptionKey = 1 } = args;
    // A subject of its own lets a client that trusts two generations tell them apart.
    const authority = (id: string, commonName: string): Authority =>
      createAuthority(ofGeneration(`${name}-${id}`, generation), ofGeneration(commonName, generation), this);
    this.ca = args.ca ? checkedAuthority(args.ca) : authority("ca", "kubernetes");
    this.etcdCa = authority("etcd-ca", "etcd-ca");
    this.frontProxyCa = authority("front-proxy-ca", "front-proxy-ca");
    const signer = createKey(ofGeneration(`${name}-service-account`, generation), this);
    this.serviceAccount = { publicKeyPem: signer.publicKeyPem, keyPem: signer.privateKeyPem };
    this.encryptionKeys = Array.from({ length: encryptionKeys - oldestEncryptionKey + 1 }, (_, index) =>
      createKey(`${name}-encryption-${index + oldestEncryptionKey}`, this).privateKeyPem.apply(symmetricKey),
    );
    this.id = pulumi
      .all([this.ca.certPem, this.etcdCa.certPem, this.frontProxyCa.certPem, signer.publicKeyPem])
      .apply((pems) => createHash("sha256").update(pems.join("")).digest("hex").slice(0, 16));
    // The provider's outputs are not parsed, since a program's own tests mock them.
    this.caKeyId = this.ca.certPem.apply((pem) => keyId(args.ca ? publicKeyOf(pem) : pem));
    this.tokenKeyId = signer.publicKeyPem.apply(keyId);
    this.registerOutputs({});
  }
}

const publicKeyOf = (certPem: string): string =>
  createPublicKey(certPem).export({ type: "spki", format: "pem" }).toString();

/** The hash of what the PEM holds, which for a public key is how Kubernetes names it. */
const keyId = (pem: string): string =>
  createHash("sha256")
    .update(pem.replace(/-----.*-----/g, ""), "base64")
    .digest("base64url");

function checkedAuthority(given: NonNullable<ClusterPkiArgs["ca"]>): KeyPair {
  const ca = pulumi.output(given).apply((pair) => parseOrRefuse(z.object({ ca: authoritySchema }), { ca: pair }).ca);
  return { certPem: pulumi.unsecret(ca.certPem), keyPem: pulumi.secret(ca.keyPem) };
}
