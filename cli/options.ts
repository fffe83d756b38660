import { InvalidArgumentError } from "commander";

export const wholeNumber =
  (least: number, most: number) =>
  (typed: string): number => {
    const value = /^\s*\d+\s*$/.test(typed) ? Number(typed) : NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };

/** Throws a plain Error, because commander would print the value, and a proxy's URL may hold a password. */
export function proxyUrl(typed: string): string {
  const url = typed.trim();
  if (/^(https?|socks5h?):\/\/./i.test(url) && URL.canParse(url)) return url;
  throw new Error("--proxy-url must be an http://, https:// or socks5:// URL, such as socks5://127.0.0.1:1080.");
}
