import type { Resource } from "../../core/resource";
import { defineRule } from "../../core/rule";
import { dig, text } from "../../core/values";
import { allCommandsOf, contentsOf, k3sNodesOf, objectsOf } from "../../read/contents";
import { decodeBase64 } from "../../read/decode";
import { passwordIn } from "./k3s-tokens";

const BOOTSTRAP_TOKEN = /(?:^|=)[a-z0-9]{6}\.([a-z0-9]{16})$/;

/** The secret halves of the samples in Kubernetes' documentation that follow no pattern. */
const SAMPLES = ["f395accd246ae52d", "c0izixklcxtmnze7", "3f89s0fje9f38fhf", "9r9hcjoqgajrj4gi", "d09sbcov8ph2amjw"];

/** Most of it counts up, counts down or repeats. A random secret has about one such step in twelve. */
function isPatterned(secret: string): boolean {
  const steps = [...secret].slice(1).map((_, index) => secret.charCodeAt(index + 1) - secret.charCodeAt(index));
  return steps.filter((step) => Math.abs(step) <= 1).length >= steps.length * 0.75 || /^(.{1,8})\1+$/.test(secret);
}

const isGuessable = (secret: string): boolean => SAMPLES.includes(secret) || isPatterned(secret);

function* bootstrapSecretsIn(resource: Resource): Iterable<{ at: string; secret?: string }> {
  const secretIn = (token: unknown): string | undefined => BOOTSTRAP_TOKEN.exec(text(token) ?? "")?.[1];
  for (const { at, args } of allCommandsOf(resource, /^kubeadm$/))
    for (const arg of args) yield { at, secret: secretIn(arg) };
  for (const { at, key, value } of contentsOf(resource).mappings)
    if (/^(bootstrapTokens?|discovery)$/.test(key))
      yield { at, secret: secretIn(value.token ?? value.tlsBootstrapToken) };
  for (const { at, kind, value } of objectsOf(resource)) {
    if (kind !== "Secret" || value.type !== "bootstrap.kubernetes.io/token") continue;
    const encoded = text(dig(value, "data", "token-secret")) ?? "";
    yield { at, secret: text(dig(value, "stringData", "token-secret")) ?? decodeBase64(encoded) };
  }
}

export const joinTokenUnguessable = defineRule({
  name: "join-token-unguessable",
  description: "A join token is random, and not a sample from the documentation.",
  fix: "Make the token with kubeadm token generate or a RandomPassword, and delete the old one from the cluster.",
  severity: "critical",
  level: "advisory",
  guarantee: 2,
  *check(resource) {
    for (const { at, secret } of bootstrapSecretsIn(resource))
      if (secret && isGuessable(secret))
        yield { at, cause: "The bootstrap token is a published sample or a simple pattern, so anyone can use it." };
    for (const { at, distribution, options } of k3sNodesOf(resource))
      for (const name of ["token", "agent-token"]) {
        const password = passwordIn(options.get(name)?.at(-1)?.text);
        if (
          password &&
          (password.length < 16 ||
            /^[a-z_-]*(secret|token)[a-z_-]*$/i.test(password) ||
            isGuessable(password.split(".").at(-1)!))
        )
          yield { at, cause: `The ${name} of ${distribution} is short, made of words or a simple pattern.` };
      }
  },
});
