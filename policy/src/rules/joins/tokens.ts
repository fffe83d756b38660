import { defineRule } from "../../core/rule";
import { UNKNOWN, dig, isTrue, list, text } from "../../core/values";
import { commandsOf, contentsOf, objectsOf } from "../../read/contents";
import { flagValues, hasSwitch, kubeadmWords } from "../../shell/arguments";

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
    for (const { at, args } of commandsOf(resource, /^kubeadm$/)) {
      if (!kubeadmWords(args).includes("join")) continue;
      // With a hash, kubeadm checks it whatever the flag says.
      if (hasSwitch(args, flag) && flagValues(args, "--discovery-token-ca-cert-hash").length === 0)
        yield { at, cause: `kubeadm join runs with ${flag}, ${risk}.` };
    }
    for (const { at, value } of contentsOf(resource).mappings)
      if (isTrue(value.unsafeSkipCAVerification) && list(value.caCertHashes).length === 0)
        yield { at, cause: `The join's config sets unsafeSkipCAVerification, ${risk}.` };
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
    for (const { at, program, args } of commandsOf(resource, /^(kubeadm|kubectl)$/)) {
      const flag = ["--token-ttl", "--ttl"].find((name) => isZero(flagValues(args, name).at(-1)));
      if (program === "kubeadm" && flag)
        yield { at, cause: `kubeadm runs with ${flag} 0, so the token never expires.` };
      const makesSecret = program === "kubectl" && flagValues(args, "--type").includes("bootstrap.kubernetes.io/token");
      if (makesSecret && !args.some((arg) => /(^|=)expiration=./.test(arg)))
        yield { at, cause: "kubectl makes a bootstrap token's Secret with no expiration." };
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
