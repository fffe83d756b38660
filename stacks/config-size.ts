/** Linux starts no program with a longer environment variable, and Pulumi hands over the whole config in one. */
const limitKiB = 128;
const warnFromKiB = 100;

/** Past the limit this program never starts, so the only time to name the remedy is before. */
export function configSizeWarning(variable: string): string | undefined {
  const sizeKiB = Math.ceil(Buffer.byteLength(`PULUMI_CONFIG=${variable}`) / 1024);
  if (sizeKiB < warnFromKiB) return undefined;
  return (
    `The stack's config takes ${sizeKiB} KiB. Past ${limitKiB} KiB Pulumi cannot start the program on Linux, ` +
    'and says only "argument list too long". Move the host keys to a file named in ssh.knownHostsFile, ' +
    "or cut each hostKey down to its ssh-ed25519 line."
  );
}
