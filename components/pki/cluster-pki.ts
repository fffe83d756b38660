import * as pulumi from "@pulumi/pulumi";
import { createHash, createPrivateKey, hkdfSync } from "node:crypto";
import { z } from "zod";
import { authoritySchema } from "../plan/pem";
import { parseOrRefuse } from "../plan/problems";
import { type Authority, createAuthority, createKey, type KeyPair } from "./certificates";

export interface ClusterPkiArgs {
  /** Your own cluster CA. Its key goes to the control planes, so make it for this cluster alone. */
  ca?: { certPem: pulumi.Input<string>; keyPem: pulumi.Input<string> };
  /** How many keys to make for encrypting Secrets. Defaults to 1. */
  encryptionKeys?: number;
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

  constructor(name: string, args: ClusterPkiArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("bulkhead:index:ClusterPki", name, {}, opts);
    this.ca = args.ca ? checkedAuthority(args.ca) : createAuthority(`${name}-ca`, "kubernetes", this);
    this.etcdCa = createAuthority(`${name}-etcd-ca`, "etcd-ca", this);
    this.frontProxyCa = createAuthority(`${name}-front-proxy-ca`, "front-proxy-ca", this);
    const signer = createKey(`${name}-service-account`, this);
    this.serviceAccount = { publicKeyPem: signer.publicKeyPem, keyPem: signer.privateKeyPem };
    this.encryptionKeys = Array.from({ length: args.encryptionKeys ?? 1 }, (_, index) =>
      createKey(`${name}-encryption-${index + 1}`, this).privateKeyPem.apply(symmetricKey),
    );
    this.id = pulumi
      .all([this.ca.certPem, this.etcdCa.certPem, this.frontProxyCa.certPem, signer.publicKeyPem])
      .apply((pems) => createHash("sha256").update(pems.join("")).digest("hex").slice(0, 16));
    this.registerOutputs({});
  }
}

function checkedAuthority(given: NonNullable<ClusterPkiArgs["ca"]>): KeyPair {
  const ca = pulumi.output(given).apply((pair) => parseOrRefuse(z.object({ ca: authoritySchema }), { ca: pair }).ca);
  return { certPem: pulumi.unsecret(ca.certPem), keyPem: pulumi.secret(ca.keyPem) };
}

/** A tls key as the source of randomness saves a dependency on a fourth provider. */
function symmetricKey(pem: string): string {
  const scalar = Buffer.from(createPrivateKey(pem).export({ format: "jwk" }).d!, "base64url");
  return Buffer.from(hkdfSync("sha256", scalar, "", "bulkhead secrets", 32)).toString("base64");
}
