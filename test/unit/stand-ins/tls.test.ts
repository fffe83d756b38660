import execa from "execa";
import { createPrivateKey, createPublicKey, X509Certificate } from "node:crypto";
import sshpk from "sshpk";
import { isInstalled } from "../../../lab/setup/machine";
import { ResourceStack, type Resources } from "../../support/stand-ins/resource-stack";
import { ecdsaKey } from "../../support/stand-ins/ssh-server";
import { openUpstream } from "../../support/stand-ins/upstream-tls";

const resource = (type: string) => (args: object) => ({ type: `tls.${type}`, args });
const key = resource("PrivateKey");
const request = (args: object) => resource("CertRequest")({ privateKeyPem: "${p256.privateKeyPem}", ...args });
const selfSigned = (args: object) =>
  resource("SelfSignedCert")({
    privateKeyPem: "${p256.privateKeyPem}",
    allowedUses: [],
    validityPeriodHours: 5,
    ...args,
  });
const signed = (args: object) =>
  resource("LocallySignedCert")({
    certRequestPem: "${node.certRequestPem}",
    caCertPem: "${ca.certPem}",
    caPrivateKeyPem: "${rsa.privateKeyPem}",
    allowedUses: ["key_encipherment", "digital_signature", "server_auth", "client_auth"],
    validityPeriodHours: 100,
    ...args,
  });

const [oldKey, newKey] = [ecdsaKey().sec1, ecdsaKey().sec1];
const wholeSubject = {
  commonName: "Zoë, *",
  organization: "a_b",
  organizationalUnit: "unit",
  country: "NL",
  province: "province",
  locality: "locality",
  streetAddresses: ["street"],
  postalCode: "1234",
  serialNumber: "7",
};

const resources: Resources = {
  rsa: key({ algorithm: "RSA" }),
  p224: key({ algorithm: "ECDSA" }),
  p256: key({ algorithm: "ECDSA", ecdsaCurve: "P256" }),
  p384: key({ algorithm: "ECDSA", ecdsaCurve: "P384" }),
  ed25519: key({ algorithm: "ED25519" }),
  ca: selfSigned({
    privateKeyPem: "${rsa.privateKeyPem}",
    isCaCertificate: true,
    subject: { commonName: "kubernetes" },
    allowedUses: ["cert_signing", "crl_signing"],
  }),
  node: request({
    subject: { commonName: "system:node:a", organization: "system:nodes" },
    dnsNames: ["a", "a.example"],
    ipAddresses: ["10.0.0.1", "fd00::1"],
    uris: ["spiffe://cluster/a"],
  }),
  nameless: request({ dnsNames: ["a"] }),
  bare: request({ subject: { commonName: "bare" }, privateKeyPem: "${p384.privateKeyPemPkcs8}" }),
  leaf: signed({}),
  namelessLeaf: signed({ certRequestPem: "${nameless.certRequestPem}", setSubjectKeyId: true }),
  intermediate: signed({
    certRequestPem: "${bare.certRequestPem}",
    isCaCertificate: true,
    allowedUses: ["cert_signing"],
  }),
  everyName: selfSigned({ subject: wholeSubject, privateKeyPem: "${p384.privateKeyPem}" }),
  edwards: selfSigned({ subject: { commonName: "ed" }, privateKeyPem: "${ed25519.privateKeyPem}" }),
  due: signed({ validityPeriodHours: 1, earlyRenewalHours: 1 }),
  cleanPem: request({ privateKeyPem: oldKey }),
  loosePem: request({ privateKeyPem: `${oldKey}\n` }),
};

const edit = (changes: Record<string, object>): Resources =>
  Object.fromEntries(
    Object.entries(resources).map(([name, old]) => [name, { ...old, args: { ...old.args, ...changes[name] } }]),
  );

/** OpenSSL's reading, with string types, and without what is random or depends on the clock. */
async function described(pem: string) {
  const args = [pem.includes("REQUEST") ? "req" : "x509", "-noout", "-text", "-nameopt", "RFC2253,show_type"];
  const { stdout } = await execa("openssl", args, { input: pem });
  return stdout
    .replace(/(\s+([0-9a-f]{2}:)+[0-9a-f]{0,2}$|\s+[0-9a-f]{2}$)+/gim, " BYTES")
    .replace(/(Not Before|Not After ):.*/g, "$1");
}

const pemLabel = (text: string) => /BEGIN (.*)-----\n[^]*-----\n$/.exec(text)?.[1];

// The upstream provider comes from conda-forge.
(isInstalled("micromamba") ? describe : describe.skip)("against terraform-provider-tls", () => {
  let stack: ResourceStack;
  let upstream: Awaited<ReturnType<typeof openUpstream>>;
  let ours: Record<string, any>;
  let theirs: Record<string, any>;
  const named = (...types: string[]) =>
    Object.keys(resources).filter((name) => types.includes(resources[name]!.type.slice(4)));

  beforeAll(async () => {
    [stack, upstream] = [await ResourceStack.open("tls"), await openUpstream()];
    await stack.up(resources);
    [ours, theirs] = [await stack.state(), await upstream.up(resources)];
  });
  afterAll(async () => {
    upstream.remove();
    await stack.stack.remove();
  });

  test.each(named("PrivateKey"))("key %s has the same forms", (name) => {
    const forms = (made: any) => ({
      details: createPrivateKey(made.privateKeyPem).asymmetricKeyDetails,
      settings: [made.algorithm, made.ecdsaCurve, made.rsaBits],
      labels: [made.privateKeyPem, made.privateKeyPemPkcs8, made.privateKeyOpenssh, made.publicKeyPem].map(pemLabel),
      line: made.publicKeyOpenssh.replace(/ [\w+/=]+/, " KEY"),
      prints: [made.publicKeyFingerprintMd5.length, made.publicKeyFingerprintSha256.length],
    });
    expect(forms(ours[name])).toEqual(forms(theirs[name]));
    const { privateKeyPem, publicKeyPem, privateKeyOpenssh } = ours[name];
    expect(createPublicKey(privateKeyPem).export({ type: "spki", format: "pem" })).toBe(publicKeyPem);
    if (privateKeyOpenssh)
      expect(sshpk.parsePrivateKey(privateKeyOpenssh).toPublic().toString("pkcs8")).toBe(publicKeyPem);
  });

  test.each(named("CertRequest"))("request %s reads the same", async (name) => {
    expect(await described(ours[name].certRequestPem)).toBe(await described(theirs[name].certRequestPem));
    expect(ours[name].keyAlgorithm).toBe(theirs[name].keyAlgorithm);
  });

  test.each(named("SelfSignedCert", "LocallySignedCert"))(
    "certificate %s reads the same and verifies",
    async (name) => {
      const facts = async (made: any) => {
        const certificate = new X509Certificate(made.certPem);
        return {
          text: await described(made.certPem),
          label: pemLabel(made.certPem),
          lasts: Date.parse(certificate.validTo) - Date.parse(certificate.validFrom),
          endsAsStated: Math.floor(Date.parse(made.validityEndTime) / 1000) * 1000 === Date.parse(certificate.validTo),
          verifies: certificate.verify(new X509Certificate(made.caCertPem ?? made.certPem).publicKey),
          outputs: [
            made.keyAlgorithm,
            made.caKeyAlgorithm,
            made.readyForRenewal,
            made.earlyRenewalHours,
            made.isCaCertificate,
          ],
        };
      };
      expect(await facts(ours[name])).toEqual({ ...(await facts(theirs[name])), verifies: true });
    },
  );

  test.each<[string, Record<string, object>]>([
    ["nothing", {}],
    [
      "settings",
      {
        p224: { ecdsaCurve: "P224" },
        ed25519: { algorithm: "RSA" },
        leaf: { earlyRenewalHours: 1 },
        namelessLeaf: { allowedUses: ["client_auth", "server_auth", "digital_signature", "key_encipherment"] },
        intermediate: { validityPeriodHours: 101 },
        everyName: { earlyRenewalHours: 5 },
        cleanPem: { privateKeyPem: newKey },
        loosePem: { privateKeyPem: newKey },
      },
    ],
    ["the CA", { ca: { subject: { commonName: "another" } } }],
  ])("a change to %s gives the same plan", async (_, changes) => {
    const { operations } = await stack.plan(edit(changes));
    const plan = Object.entries(operations).map(([name, steps]) => [
      name,
      steps.includes("replace") ? "replace" : steps,
    ]);
    expect(Object.fromEntries(plan)).toEqual({ ...(await upstream.plan(edit(changes))), due: "replace" });
  });

  test("a certificate in its renewal window is renewed even with every change ignored", async () => {
    await stack.up({
      ...resources,
      due: { ...resources.due!, options: { ignoreChanges: Object.keys(resources.due!.args) } },
    });
    const now = await stack.state();
    expect(now.due.certPem).not.toBe(ours.due.certPem);
    expect(now.leaf.certPem).toBe(ours.leaf.certPem);
    expect(await stack.stateAsStored()).not.toContain("PRIVATE KEY");
  });

  test("a CA's key must match its certificate, and a CA needs a subject", async () => {
    const errors = await stack.errors({
      ...resources,
      mismatched: signed({ caPrivateKeyPem: oldKey }),
      anonymous: selfSigned({ isCaCertificate: true }),
    });
    expect(errors.mismatched).toContain("doesn't match parent's PublicKey");
    expect(errors.anonymous).toContain("Invalid certificate subject");
  });
});
