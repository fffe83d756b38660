import { createHash, generateKeyPair, type KeyObject, type KeyPairKeyObjectResult } from "node:crypto";
import { promisify } from "node:util";
import sshpk from "sshpk";
import { z } from "zod";
import { generated } from "./generated";

const schema = z.strictObject({
  algorithm: z.enum(["RSA", "ECDSA", "ED25519"]),
  ecdsaCurve: z.enum(["P224", "P256", "P384", "P521"]).optional(),
  rsaBits: z.int().optional(),
});
type Inputs = z.infer<typeof schema>;

const sshOutputs = ["privateKeyOpenssh", "publicKeyOpenssh", "publicKeyFingerprintMd5", "publicKeyFingerprintSha256"];
const pemForms = { RSA: "pkcs1", ECDSA: "sec1", ED25519: "pkcs8" } as const;

export const privateKey = generated({
  schema,
  defaults: { ecdsaCurve: "P224", rsaBits: 2048 },
  computed: ["privateKeyPem", "privateKeyPemPkcs8", "publicKeyPem", ...sshOutputs],
  async generate(inputs) {
    const pair = await generate(inputs);
    const publicKeyPem = pair.publicKey.export({ type: "spki", format: "pem" });
    const sshHasNoSuchCurve = inputs.algorithm === "ECDSA" && inputs.ecdsaCurve === "P224";
    return {
      id: createHash("sha1").update(publicKeyPem).digest("hex"),
      outputs: {
        privateKeyPem: pair.privateKey.export({ type: pemForms[inputs.algorithm], format: "pem" }),
        privateKeyPemPkcs8: pair.privateKey.export({ type: "pkcs8", format: "pem" }),
        publicKeyPem,
        ...(sshHasNoSuchCurve ? Object.fromEntries(sshOutputs.map((name) => [name, ""])) : sshForms(pair.privateKey)),
      },
    };
  },
});

function generate({ algorithm, ecdsaCurve, rsaBits }: Inputs): Promise<KeyPairKeyObjectResult> {
  const pair = promisify(generateKeyPair);
  if (algorithm === "RSA") return pair("rsa", { modulusLength: rsaBits! });
  if (algorithm === "ECDSA") return pair("ec", { namedCurve: ecdsaCurve!.replace("P", "P-") });
  return pair("ed25519");
}

function sshForms(key: KeyObject): Record<string, string> {
  const parsed = sshpk.parsePrivateKey(key.export({ type: "pkcs8", format: "pem" }), "pkcs8");
  parsed.comment = "";
  const publicKey = parsed.toPublic();
  return {
    privateKeyOpenssh: parsed.toString("openssh"),
    publicKeyOpenssh: `${publicKey.toString("ssh").split(" ", 2).join(" ")}\n`,
    publicKeyFingerprintMd5: publicKey.fingerprint("md5").toString(),
    publicKeyFingerprintSha256: publicKey.fingerprint("sha256").toString(),
  };
}
