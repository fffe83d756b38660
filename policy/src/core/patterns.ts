/** Only `*` is special, since URNs are full of the characters that globs and regular expressions reserve. */
export function matchesPattern(pattern: string, value: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return value === first;
  let position = first.length;
  for (const part of rest) {
    position = value.indexOf(part, position);
    if (position < 0) return false;
    position += part.length;
  }
  return value.startsWith(first) && value.slice(position).endsWith(last);
}
