import { execFileSync } from "node:child_process";
import { createPrivateKey, webcrypto } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { rootCertificates } from "node:tls";
import { X509CertificateGenerator } from "@peculiar/x509";
import { keyId } from "../../../cli/verify/certificates";
import { Facts } from "../../../cli/verify/facts";
import { probeScript } from "../../../cli/verify/runs";
import { ca, selfSigned, temporaryFolder } from "./fixtures";

const folder = temporaryFolder();
const masters = selfSigned("/O=system:masters/CN=root");
const enrolment = selfSigned("/O=system:nodes/CN=system:node:w1");
const kubelet = selfSigned("/O=system:nodes/CN=system:node:w1");
const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Runs the real probe over a made-up disk. */
function search(files: Record<string, string>) {
  const root = fs.mkdtempSync(path.join(folder, "disk-"));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(root + name), { recursive: true });
    fs.writeFileSync(root + name, text);
  }
  const keys = { ENROLMENT_KEYS: `0123 ${keyId(enrolment.publicKeyPem)}`, CA_KEY: keyId(ca.certPem) };
  const env = { PATH: process.env.PATH, SEARCH_ROOT: root, ...keys };
  const output = execFileSync("bash", ["--norc", "-c", probeScript(["files"])], { env, encoding: "utf8" });
  const facts = Facts.parse(output);
  const found = (kind: string) => facts.sample(`${kind}-files`).text;
  return { output, found: { masters: found("masters"), bootstrap: found("bootstrap"), ca: found("ca-key") } };
}

const nothing = { masters: "", bootstrap: "", ca: "" };
const encodings: Record<string, (pem: string) => string> = {
  PEM: (pem) => pem,
  "PEM with CRLF": (pem) => pem.replaceAll("\n", "\r\n"),
  "indented YAML": (pem) => `data: |\n${pem.replace(/^/gm, "    ")}`,
  "a JSON string": (pem) => JSON.stringify({ pem }),
  "the end of a bundle": (pem) => `${rootCertificates.slice(0, 20).join("\n")}\n${pem}`,
  "a kubeconfig": (pem) => `users:\n- user:\n    data: ${base64(pem)}\n`,
  ...Object.fromEntries(
    ["", " ", "  "].map((pad) => [
      `a kubeconfig in a Secret, shifted by ${pad.length}`,
      (pem: string) => `value: ${base64(`data: ${pad}${base64(pem)}\n`)}\n`,
    ]),
  ),
};

(process.platform === "linux" ? describe : describe.skip)("the search of a host's files", () => {
  test.each(Object.keys(encodings))("finds each kind of credential in %s", (name) => {
    const encode = encodings[name];
    const { found } = search({
      "/home/a b/.kube/config": encode(masters.certPem),
      "/tmp/-left": encode(enrolment.keyPem),
      "/dev/shm/ca": encode(ca.keyPem),
      "/var/lib/kubelet/pki/own.pem": encode(kubelet.certPem + kubelet.keyPem),
    });
    expect(found).toEqual({ masters: "/home/a b/.kube/config", bootstrap: "/tmp/-left", ca: "/dev/shm/ca" });
  });

  test("finds a key that was converted to another format", () => {
    const sec1 = createPrivateKey(enrolment.keyPem).export({ type: "sec1", format: "pem" }).toString();
    expect(search({ "/key": sec1 }).found.bootstrap).toBe("/key");
  });

  test("finds a bootstrap token and kubeadm's leftover, and prints no secret", () => {
    const { found, output } = search({
      "/root/join.yaml": "token: abcdef.0123456789abcdef\n",
      "/etc/kubernetes/bootstrap-kubelet.conf": "x",
    });
    expect(found.bootstrap).toBe("/etc/kubernetes/bootstrap-kubelet.conf, /root/join.yaml");
    expect(output).not.toContain("0123456789abcdef");
  });

  test("passes over look-alikes and expired certificates", async () => {
    const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
    const keys = await webcrypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
    const expired = await X509CertificateGenerator.createSelfSigned(
      { name: "O=system:masters", keys, signingAlgorithm: algorithm, notBefore: new Date(0), notAfter: new Date(1e12) },
      webcrypto,
    );
    const files = {
      "/expired": expired.toString("pem"),
      "/as-a-name": selfSigned("/CN=system:masters").certPem,
      "/longer-group": selfSigned("/O=system:masters-of-none").certPem,
      "/public-half": enrolment.certPem,
      "/cut-short": masters.certPem.slice(0, 100),
    };
    expect(search(files).found).toEqual(nothing);
  });

  test("a file's name cannot forge a fact, and many finds stay short", () => {
    const many = Array.from({ length: 12 }, (_, index) => [`/${"x".repeat(200)}${index}`, masters.certPem]);
    const { output, found } = search({ ...Object.fromEntries(many), "/a\nca-key forged": masters.certPem });
    expect(found).toMatchObject({ masters: expect.stringMatching(/^\/a\?ca-key forged, .* and 9 more$/), ca: "" });
    expect(output.length).toBeLessThan(600);
  });
});
