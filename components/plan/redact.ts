const secretShapes = [
  // To the end of the text if the key is cut short.
  /-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----[^]*?(-----END [A-Z0-9 ]*-----|$)/g,
  // Keys, kubeconfigs and signed tokens in base64. Unlike a long name or path, they mix both cases with digits.
  /(?<![\w+/])(?=[\w+/]*[A-Z][\w+/]*[A-Z])(?=[\w+/]*[a-z])(?=[\w+/]*\d)[\w+/]{43,}=*/g,
  // A kubeadm bootstrap token.
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g,
  // The user and password in a URL.
  /(?<=:\/\/)[^\s/@]+(?=@)/g,
];

/** The engine masks secret config in messages, but not a generated key that a provider or a program quotes. */
export function redact(text: string): string {
  return secretShapes.reduce((rest, shape) => rest.replace(shape, "[secret]"), text);
}
