import { Pkcs10CertificateRequestGenerator } from "@peculiar/x509";
import { createHash } from "node:crypto";
import { z } from "zod";
import { generated } from "./generated";
import { alternativeNames, namesSchema, subjectName } from "./names";
import { readSigner } from "./signer";

export const certRequest = generated({
  schema: namesSchema.extend({ privateKeyPem: z.string() }),
  computed: ["certRequestPem", "keyAlgorithm"],
  async generate(inputs) {
    const { keys, algorithm, keyAlgorithm } = await readSigner(inputs.privateKeyPem);
    const request = await Pkcs10CertificateRequestGenerator.create({
      name: subjectName(inputs),
      extensions: alternativeNames(inputs),
      keys,
      signingAlgorithm: algorithm,
    });
    const id = createHash("sha1").update(Buffer.from(request.rawData)).digest("hex");
    return { id, outputs: { certRequestPem: `${request.toString("pem")}\n`, keyAlgorithm } };
  },
});
