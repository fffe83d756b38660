import * as pulumi from "@pulumi/pulumi";
import * as tls from "@pulumi/tls";

export interface KeyPair {
  certPem: pulumi.Output<string>;
  keyPem: pulumi.Output<string>;
}

export interface Leaf extends KeyPair {
  publicKeyPem: pulumi.Output<string>;
  /** RFC 3339. */
  expires: pulumi.Output<string>;
}

export interface Lifetime {
  validityHours: number;
  /** An `up` this close to expiry renews the certificate. */
  renewBeforeHours: number;
}

export interface LeafRequest extends Lifetime {
  commonName: string;
  organization?: string;
  use: "client_auth" | "server_auth";
  dnsNames?: string[];
  ipAddresses?: pulumi.Input<string>[];
}

export const tenYears: Lifetime = { validityHours: 87_600, renewBeforeHours: 0 };

/** The provider's default curve is P224, which TLS 1.3 refuses. */
export const createKey = (name: string, parent: pulumi.Resource): tls.PrivateKey =>
  new tls.PrivateKey(name, { algorithm: "ECDSA", ecdsaCurve: "P256" }, { parent });

export interface Authority extends KeyPair {
  /** RFC 3339. */
  validFrom: pulumi.Output<string>;
}

export function createAuthority(name: string, commonName: string, parent: pulumi.Resource): Authority {
  const keyPem = createKey(name, parent).privateKeyPem;
  const cert = new tls.SelfSignedCert(
    name,
    {
      privateKeyPem: keyPem,
      subject: { commonName },
      isCaCertificate: true,
      allowedUses: ["cert_signing", "digital_signature"],
      validityPeriodHours: tenYears.validityHours,
    },
    { parent },
  );
  return { certPem: pulumi.unsecret(cert.certPem), keyPem, validFrom: cert.validityStartTime };
}

export function createLeaf(name: string, ca: KeyPair, request: LeafRequest, parent: pulumi.Resource): Leaf {
  const { commonName, organization, dnsNames, ipAddresses } = request;
  const key = createKey(name, parent);
  const { certRequestPem } = new tls.CertRequest(
    name,
    { privateKeyPem: key.privateKeyPem, subject: { commonName, organization }, dnsNames, ipAddresses },
    { parent },
  );
  const cert = new tls.LocallySignedCert(
    name,
    {
      certRequestPem,
      caCertPem: ca.certPem,
      caPrivateKeyPem: ca.keyPem,
      allowedUses: ["digital_signature", request.use],
      validityPeriodHours: request.validityHours,
      earlyRenewalHours: request.renewBeforeHours,
    },
    { parent },
  );
  return {
    certPem: cert.certPem,
    keyPem: key.privateKeyPem,
    publicKeyPem: key.publicKeyPem,
    expires: cert.validityEndTime,
  };
}
