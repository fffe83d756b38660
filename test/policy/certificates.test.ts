import { base64, configMap, instance, kubernetes, remote, resource, tls } from "./support/fixtures";
import { describeRule, judge, unknown } from "./support/judge";
import { identity, kubeconfig } from "./support/pki";

const request = (commonName: unknown, organization?: unknown, more: object = {}, name?: string) =>
  tls("CertRequest", { privateKeyPem: unknown, subject: { commonName, organization }, ...more }, name);
const signed = (props: object, name?: string) =>
  tls(
    "LocallySignedCert",
    { certRequestPem: unknown, validityPeriodHours: 8760, allowedUses: ["client_auth"], ...props },
    name,
  );

/** A key, a request and a certificate as a first preview has them: with every PEM unknown. */
function chain(
  name: string,
  node: string,
  { key = `${name}-key`, ca = "ca", serving = false, hours = 8760, prefix = "system:node:" } = {},
) {
  const subject = { commonName: prefix + node, organization: "system:nodes" };
  return [
    tls("PrivateKey", { algorithm: "ED25519" }, `${name}-key`),
    tls("CertRequest", { privateKeyPem: unknown, subject, dnsNames: serving ? [node] : [] }, `${name}-request`, {
      privateKeyPem: [key],
    }),
    tls(
      "LocallySignedCert",
      {
        certRequestPem: unknown,
        caCertPem: unknown,
        validityPeriodHours: hours,
        allowedUses: [serving ? "server_auth" : "client_auth"],
      },
      name,
      { certRequestPem: [`${name}-request`], caCertPem: [ca] },
    ),
  ];
}
const ca = (name: string) =>
  tls(
    "SelfSignedCert",
    { isCaCertificate: true, subject: { commonName: "kubernetes" }, validityPeriodHours: 87600 },
    name,
  );

describeRule("node-certificate-subject", {
  passes: {
    "a node's own subject": request("system:node:w1", "system:nodes"),
    "a name that is not known yet": request(unknown, "system:nodes"),
    "a web server on a worker": request("shop.example.com", "Shop", { dnsNames: ["shop.example.com"] }, "worker-web"),
    "the API server's kubelet client": request("kube-apiserver-kubelet-client", undefined, {}, "kubelet-client"),
    "a kubelet's plain serving certificate": request("w1", undefined, { dnsNames: ["w1"] }, "kubelet-w1"),
  },
  fails: {
    "one kubelet certificate in system:masters": [request("kubelet", "system:masters"), "owns the cluster"],
    "that certificate with only its O mended": [request("kubelet", "system:nodes"), '"kubelet", which names no node'],
    "system:masters beside an unknown name": [request(unknown, "system:masters", {}, "worker-1"), "owns the cluster"],
    "a missing O": [request("system:node:w1"), "lacks the organization"],
    "a misspelt O": [request("system:node:w1", "system:node"), 'organization "system:node"'],
    "a misspelt prefix": [request("system:nodes:w1", "system:nodes"), "names no node"],
    "a name in upper case": [request("system:node:W1", "system:nodes"), "names no node"],
    "a second O in a request's PEM": [
      async () =>
        signed({ certRequestPem: (await identity("CN=system:node:w1, O=system:nodes, O=system:masters")).request }),
      "owns the cluster",
    ],
    "an openssl command": [
      remote("openssl req -new -key k -subj '/CN=system:node:w1/O=nodes'"),
      'organization "nodes"',
    ],
  },
  warns: {
    "a node named by its address": [
      request("system:node:10.0.0.4", "system:nodes", { dnsNames: ["w1"] }),
      "by address",
    ],
  },
});

describeRule("no-masters-certificate", {
  passes: {
    "a group that RBAC can revoke": request("admin", "shop:admins"),
    "a finished certificate that lasts an hour": async () =>
      configMap((await identity("CN=a, O=system:masters", { hours: 1 })).cert),
    "the words in a script": remote("echo never use /O=system:masters"),
  },
  fails: {
    "a request": [request("admin", "system:masters"), '"admin" is in system:masters'],
    "a short-lived resource, which is issued again": [
      tls("SelfSignedCert", { subject: { organization: "system:masters" }, validityPeriodHours: 1 }),
      "cannot be revoked",
    ],
    "version 4's list of subjects": [
      tls("CertRequest", { subjects: [{ organization: "system:masters" }] }),
      "system:masters",
    ],
    "a request's PEM with CRLF": [
      async () =>
        signed({ certRequestPem: (await identity("CN=a, O=system:masters")).request.replaceAll("\n", "\r\n") }),
      '"a"',
    ],
    "a kubeconfig in a Secret": [
      async () => kubernetes({ kind: "Secret", data: { value: base64(await kubeconfig("CN=a, O=system:masters")) } }),
      '"a"',
    ],
    "kubeadm kubeconfig user": [remote("kubeadm kubeconfig user --client-name a --org system:masters"), '"a"'],
    "cert-manager": [
      kubernetes({
        apiVersion: "cert-manager.io/v1",
        kind: "Certificate",
        spec: { subject: { organizations: ["system:masters"] } },
      }),
      "system:masters",
    ],
  },
});

async function twoNodesWithOneKey() {
  const { key } = await identity("CN=a");
  return ["w1", "w2"].map((node) => request(`system:node:${node}`, "system:nodes", { privateKeyPem: key }, node));
}

describeRule("node-identity-unique", {
  passes: {
    "a client and a serving certificate for each node": [
      ca("ca"),
      ...["w1", "w2"].flatMap((node) => [...chain(node, node), ...chain(`${node}-serving`, node, { serving: true })]),
    ],
    "one name in two clusters": [ca("ca"), ca("other"), ...chain("a", "w1"), ...chain("b", "w1", { ca: "other" })],
    "two commands on the key's own host": [
      ...chain("a", "w1"),
      ...["copy", "start"].map((name) =>
        remote("cat >k", { stdin: unknown, connection: { host: "w1" } }, name, { stdin: ["a-key"] }),
      ),
    ],
  },
  fails: {
    "one key for two nodes, before it is known": [
      [...chain("a", "w1"), ...chain("b", "w2", { key: "a-key" })],
      "same private key",
    ],
    "one key for two nodes, in PEM": [twoNodesWithOneKey, "same private key"],
    "two client certificates with one name": [[ca("ca"), ...chain("a", "w1"), ...chain("b", "w1")], "same identity"],
    "one key sent to two hosts": [
      [
        ...chain("a", "w1"),
        ...["w1", "w2"].map((host) => remote("cat >k", { stdin: unknown }, host, { stdin: ["a-key"] })),
      ],
      'that of "w1"',
    ],
    "one kubeconfig in two machines' user data": [
      async () => {
        const script = `#!/bin/sh\necho ${base64(await kubeconfig("CN=system:node:w1, O=system:nodes"))} | base64 -d >k`;
        return [instance(script, "w1"), instance(script, "w2")];
      },
      'that of "w1"',
    ],
    "a node's key in a launch template": [
      [
        ...chain("a", "w1"),
        resource("aws:ec2/launchTemplate:LaunchTemplate", { userData: unknown }, "pool", { userData: ["a-key"] }),
      ],
      "every machine",
    ],
  },
});

test("a shared key stops the second request, without waiting for the stack", async () => {
  expect(await judge(await twoNodesWithOneKey())).toMatchObject([{ resource: "w2", phase: "resource" }]);
});

describeRule("strong-keys", {
  passes: {
    "RSA's default size": tls("PrivateKey", { algorithm: "RSA", ecdsaCurve: "P224" }),
    P256: tls("PrivateKey", { algorithm: "ECDSA", ecdsaCurve: "P256" }),
    "a curve that is not known yet": tls("PrivateKey", { algorithm: "ECDSA", ecdsaCurve: unknown }),
    "someone else's certificate": async () => configMap((await identity("CN=old", { rsaBits: 1024 })).cert),
  },
  fails: {
    "RSA 1024": [tls("PrivateKey", { algorithm: "RSA", rsaBits: 1024 }), "RSA with 1024 bits"],
    "the default curve": [tls("PrivateKey", { algorithm: "ECDSA" }), "P224"],
    "a weak key in a request's PEM": [
      async () => signed({ certRequestPem: (await identity("CN=a", { rsaBits: 1024 })).request }),
      "1024",
    ],
    "a weak CA": [async () => signed({ caPrivateKeyPem: (await identity("CN=a", { rsaBits: 1024 })).key }), "CA's key"],
    openssl: [remote("openssl genrsa -out k.pem 1024"), "1024"],
  },
});

const longServing = (dns: string) => async () => {
  const { cert, key } = await identity(`CN=${dns}`, { hours: 87600, dns });
  return kubernetes({ kind: "Secret", data: { "tls.crt": base64(cert), "tls.key": base64(key) } });
};

describeRule("certificate-lifetime", {
  passes: {
    "a year": signed({ allowedUses: ["server_auth"] }),
    "a CA of ten years": ca("ca"),
    "one node's long client certificate": chain("a", "w1", { hours: 87600 }),
    "the same, from its PEM": async () =>
      signed({
        certRequestPem: (await identity("CN=system:node:w1, O=system:nodes")).request,
        validityPeriodHours: 87600,
      }),
  },
  fails: {
    "a long serving certificate": [chain("a", "w1", { hours: 87600, serving: true }), "3650 days"],
    "a long client certificate for no node, before its PEM is known": [
      chain("a", "admin", { hours: 87600, prefix: "" }),
      "3650 days",
    ],
    "a long kubeconfig": [async () => configMap(await kubeconfig("CN=ci", { hours: 87600 })), "3650 days"],
    "a long certificate for a public name": [longServing("shop.example.com"), "3650 days"],
    "a long certificate for the API server": [longServing("kubernetes.default.svc"), "3650 days"],
  },
  warns: { "a chart's certificate for its webhook": [longServing("webhook.ops.svc"), "3650 days"] },
});

test("maxDays sets the limit", async () => {
  const found = await judge(signed({ allowedUses: ["server_auth"] }), { "certificate-lifetime": { maxDays: 90 } });
  expect(found).toMatchObject([{ message: expect.stringContaining("is 90") }]);
});
