/** Pulumi hands a program each value of its config as text, with lists and maps in JSON. */
export function decodeConfigValue(value: string): unknown {
  try {
    return /^[[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}
