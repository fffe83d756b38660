import sshpk from "sshpk";

export function sshKeyPair(comment = "") {
  const key = sshpk.generatePrivateKey("ecdsa", { curve: "nistp256" });
  key.comment = comment;
  const [type, blob] = key.toPublic().toString("ssh").split(" ");
  return { privateKey: key.toString("pkcs8"), publicKey: `${type} ${blob} ${comment}`.trim(), blob };
}
