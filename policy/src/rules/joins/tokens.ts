import { defineRule } from "../../core/rule";
import { UNKNOWN, dig, isTrue, list, text } from "../../core/values";
import { allCommandsOf, contentsOf, k3sNodesOf, objectsOf } from "../../read/contents";
import { flagValues, hasSwitch, kubeadmWords } from "../../shell/arguments";
import { hasPlaceholder } from "../../shell/machine";

export const joinVerifiesCa = defineRule({
  name: "join-verifies-ca",
  description: "A joining node verifies the cluster's CA.",
  fix: "Pin the CA with --discovery-token-ca-cert-hash or caCertHashes, or join with a discovery file.",
  severity: "high",
  level: "mandatory",
  guarantee: 2,
  *check(resource) {
    const flag = "--discovery-token-unsafe-skip-ca-verification";
    const risk = "so the node trusts whoever answers";
    for (const { at, args, isNew } of allCommandsOf(resource, /^kubeadm$/)) {
      if (!kubeadmWords(args).includes("join")) continue;
      // With a hash, kubeadm checks it whatever the flag says.
      if (hasSwitch(args, flag) && flagValues(args, "--discovery-token-ca-cert-hash").length === 0)
        yield { at, isNew, cause: `kubeadm join runs with ${flag}, ${risk}.` };
    }
    for (const { at, value } of contentsOf(resource).mappings)
      if (isTrue(value.unsafeSkipCAVerification) && list(value.caCertHashes).length === 0)
        yield { at, cause: `The join's config sets unsafeSkipCAVerification, ${risk}.` };
    for (const { at, distribution, options } of k3sNodesOf(resource)) {
      const token = options.get("token")?.at(-1)?.text;
      if (options.has("server") && token && !hasPlaceholder(token) && !token.startsWith("K10"))
        yield {
          at,
          isNew: true,
          cause: `The ${distribution} node joins with a short token, which holds no hash of the CA, ${risk}.`,
          fix: "Use the token's full form, which starts with K10.",
        };
    }
  },
});

/** A Go duration of zero, such as `0`, `0s` or `0h0m0s`. */
const isZero = (duration: unknown): boolean => /^[-+]?0[0.hmsnuµ]*$/.test(text(duration) ?? "");

export const bootstrapTokenExpires = defineRule({
  name: "bootstrap-token-expires",
  description: "Every bootstrap token expires.",
  fix: "Give the token a short life, such as 15m, and make a new one for each join.",
  severity: "high",
  level: "mandatory",
  guarantee: 2,
  *check(resource) {
    for (const { at, program, args, isNew } of allCommandsOf(resource, /^(kubeadm|kubectl|k3s|rke2)$/)) {
      const flag = ["--token-ttl", "--ttl"].find((name) => isZero(flagValues(args, name).at(-1)));
      if (flag && (program === "kubeadm" || (program !== "kubectl" && args[0] === "token")))
        yield {
          at,
          isNew: isNew || program !== "kubeadm",
          cause: `${program} runs with ${flag} 0, so the token never expires.`,
        };
      const makesSecret = program === "kubectl" && flagValues(args, "--type").includes("bootstrap.kubernetes.io/token");
      if (makesSecret && !args.some((arg) => /(^|=)expiration=./.test(arg)))
        yield { at, isNew, cause: "kubectl makes a bootstrap token's Secret with no expiration." };
    }
    for (const { at, key, value } of contentsOf(resource).mappings)
      if (key === "bootstrapTokens" && (isZero(value.ttl) || value.ttlSeconds === 0) && !value.expires)
        yield { at, cause: "A token in bootstrapTokens has a ttl of 0, so it never expires." };
    for (const { at, kind, value } of objectsOf(resource)) {
      if (kind !== "Secret" || text(value.type) !== "bootstrap.kubernetes.io/token" || resource.type.endsWith("Patch"))
        continue;
      const data = [value.data, value.stringData];
      if (!data.some((entries) => entries === UNKNOWN || dig(entries, "expiration")))
        yield {
          at,
          cause: "The bootstrap token's Secret has no expiration.",
          fix: "Add the key expiration, with a time in RFC 3339 form.",
        };
    }
  },
});
