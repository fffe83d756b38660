import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { dnsName } from "../plan/fields";
import { parseOrRefuse } from "../plan/problems";
import { certificatesSchema } from "../plan/settings";
import { createLeaf, tenYears, type KeyPair, type Leaf, type Lifetime } from "./certificates";

export interface NodeIdentityArgs {
  ca: KeyPair;
  nodeName: string;
  address: pulumi.Input<string>;
  /** Of the serving certificate. Defaults to a year, renewed in its last 90 days. */
  certificates?: Partial<Lifetime>;
}

const argsSchema = z.object({ nodeName: dnsName, certificates: certificatesSchema.prefault({}) });

/** The two certificates of one node, each with a key of its own. */
export class NodeIdentity extends pulumi.ComponentResource {
  /** Traded at the join for a certificate whose key the kubelet makes. It can do only what that node can. */
  readonly enrolment: Leaf;
  /** Lets the API server verify the kubelet. */
  readonly serving: Leaf;

  constructor(name: string, { ca, address, ...rest }: NodeIdentityArgs, opts?: pulumi.ComponentResourceOptions) {
    const { nodeName, certificates } = parseOrRefuse(argsSchema, rest, [name]);
    super("bulkhead:index:NodeIdentity", name, {}, opts);
    const subject = { commonName: `system:node:${nodeName}`, organization: "system:nodes" };
    // A short one would be replaced at every preview once it had expired.
    this.enrolment = createLeaf(`${name}-enrolment`, ca, { ...subject, ...tenYears, use: "client_auth" }, this);
    this.serving = createLeaf(
      `${name}-serving`,
      ca,
      { ...subject, ...certificates, use: "server_auth", dnsNames: [nodeName], ipAddresses: [address] },
      this,
    );
    this.registerOutputs({});
  }
}
