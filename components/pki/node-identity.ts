import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { dnsName } from "../plan/fields";
import { parseOrRefuse } from "../plan/problems";
import { certificatesSchema } from "../plan/settings";
import { ofGeneration } from "../plan/trust";
import { createLeaf, tenYears, type KeyPair, type Leaf, type Lifetime } from "./certificates";

export interface NodeIdentityArgs {
  ca: KeyPair;
  nodeName: string;
  address: pulumi.Input<string>;
  /** Of the serving certificate. Defaults to a year, renewed in its last 90 days. */
  certificates?: Partial<Lifetime>;
  /** That of the CA. Each generation has keys of its own, since the old ones may be known. Defaults to 1. */
  generation?: number;
}

const argsSchema = z.object({ nodeName: dnsName, certificates: certificatesSchema.prefault({}) });

/** The two certificates of one node, each with a key of its own. */
export class NodeIdentity extends pulumi.ComponentResource {
  /** Traded at the join for a certificate whose key the kubelet makes. It can do only what that node can. */
  readonly enrolment: Leaf;
  /** Lets the API server verify the kubelet. */
  readonly serving: Leaf;

  constructor(
    name: string,
    { ca, address, generation = 1, ...rest }: NodeIdentityArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    const { nodeName, certificates } = parseOrRefuse(argsSchema, rest, [name]);
    super("bulkhead:index:NodeIdentity", name, {}, opts);
    const subject = { commonName: `system:node:${nodeName}`, organization: "system:nodes" };
    // A short one would be replaced at every preview once it had expired.
    this.enrolment = createLeaf(
      ofGeneration(`${name}-enrolment`, generation),
      ca,
      { ...subject, ...tenYears, use: "client_auth" },
      this,
    );
    this.serving = createLeaf(
      ofGeneration(`${name}-serving`, generation),
      ca,
      { ...subject, ...certificates, use: "server_auth", dnsNames: [nodeName], ipAddresses: [address] },
      this,
    );
    this.registerOutputs({});
  }
}
