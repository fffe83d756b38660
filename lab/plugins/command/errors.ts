const translations: [RegExp, string][] = [
  [/ECONNREFUSED/, "connect: connection refused"],
  [/EHOSTUNREACH/, "connect: no route to host"],
  [/ENETUNREACH/, "connect: network is unreachable"],
  [/ENOENT/, "connect: no such file or directory"],
  [/verification failed/, "ssh: host key mismatch"],
  [/no matching host key/, "ssh: no common algorithm for host key"],
  [
    /authentication methods failed/,
    "ssh: unable to authenticate, attempted methods [none publickey], no supported methods remain",
  ],
];

/** So that a failure reads the same under the stand-in as under the official provider. */
export function inGoWords({ message }: Error): string {
  return translations.find(([pattern]) => pattern.test(message))?.[1] ?? message;
}
