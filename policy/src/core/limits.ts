const KiB = 1024;

/** What the pack will read of one resource. Past a limit it reports `input-within-limits` and reads the rest. */
export const limits = {
  nesting: { value: 100, unit: "levels of nesting" },
  encodings: { value: 8, unit: "layers of encoding" },
  script: { value: 256 * KiB, unit: "characters in one script" },
  document: { value: 1024 * KiB, unit: "characters in one document" },
  decoded: { value: 16 * KiB * KiB, unit: "bytes after decoding" },
  parts: { value: 500, unit: "MIME parts" },
  aliases: { value: 1000, unit: "YAML aliases" },
  steps: { value: 50_000, unit: "shell commands, with functions and loops unrolled" },
  branches: { value: 64, unit: "different states after a join" },
} as const;

export class LimitExceeded extends Error {
  constructor(name: keyof typeof limits) {
    super(`${limits[name].value.toLocaleString("en-US")} ${limits[name].unit}`);
  }
}

export function enforce(name: keyof typeof limits, amount: number): void {
  if (amount > limits[name].value) throw new LimitExceeded(name);
}
