import ipaddr from "ipaddr.js";
import { z } from "zod";

export const maxNodes = 500;

/** YAML reads `reboot: 2` as a number, and Pulumi hands over every top-level scalar as text. Both are taken. */
export const text = z.preprocess(
  (value: string) => (typeof value === "number" ? String(value) : value),
  z.string().trim(),
);

export const integer = (min: number, max: number): z.ZodType<number, number | string> =>
  z.preprocess(
    (value: number | string) => (typeof value === "string" && value.trim() !== "" ? Number(value) : value),
    z.int(`Give a whole number from ${min} to ${max}.`).min(min).max(max),
  );

export const flag = z.preprocess(
  (value: boolean | string) => String(value).trim(),
  z.stringbool({ error: "Give true or false." }),
);

const lowerCase = text.pipe(z.string().toLowerCase());

export const oneOf = <const T extends readonly string[]>(choices: T): z.ZodType<T[number], T[number]> =>
  z.preprocess(
    (value: T[number]) => choices.find((choice) => choice.toLowerCase() === String(value).trim().toLowerCase()),
    z.enum(choices, `Give one of: ${choices.join(", ")}.`),
  );

const label = "[a-z0-9]([a-z0-9-]*[a-z0-9])?";
export const dnsNamePattern = new RegExp(`^${label}(\\.${label})*$`);

export const dnsName = lowerCase.pipe(
  z
    .string()
    .max(63, "Use at most 63 characters.")
    .regex(dnsNamePattern, "Use letters, digits, dots and hyphens, with a letter or digit at each end."),
);

export const hostName = lowerCase.refine(
  (name) => dnsNamePattern.test(name) || ipaddr.IPv6.isValid(name),
  "Give a DNS name or an IP address, with no port.",
);

export const address = text.refine(
  (value) => ipaddr.IPv4.isValidFourPartDecimal(value),
  "Give an IPv4 address, such as 10.0.0.11.",
);

export const cidr = text.superRefine((value, context) => {
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(value)) {
    return context.addIssue("Give an IPv4 range, such as 10.244.0.0/16.");
  }
  const range = `${ipaddr.IPv4.networkAddressFromCIDR(value)}/${ipaddr.IPv4.parseCIDR(value)[1]}`;
  if (range !== value) context.addIssue(`${value} is not the start of a range. Write ${range}.`);
});

export const endpoint = lowerCase
  .transform((value) => (value.includes(":") ? value : `${value}:6443`))
  .refine((value) => {
    const [, host = "", port] = /^(.*):(\d+)$/.exec(value) ?? [];
    return dnsNamePattern.test(host) && Number(port) >= 1 && Number(port) <= 65535;
  }, "Give a host or host:port, such as api.example.com:6443, with no https://.");

/** Narrower than a URL may be, because apt, systemd and TOML each have characters of their own. */
export const url = (protocol: RegExp): z.ZodType<string, string> =>
  text
    .pipe(z.url({ protocol, error: "Give a URL, such as https://host.example.com." }))
    .refine((value) => /^[\w.~:/@%+=,-]+$/.test(value), "Percent-encode the spaces and punctuation in this URL.")
    .transform((value) => value.replace(/\/+$/, ""));

export const multiline = z.string().transform((value) => `${value.replace(/\r\n?/g, "\n").trim()}\n`);

/** Go's PEM reader, which the providers and Kubernetes use, trips over indentation. */
export const pem = multiline.transform((value) => value.replace(/^[^\S\n]+|[^\S\n]+$/gm, "").replace(/\n+/g, "\n"));

export const image = text.pipe(
  z
    .string()
    .regex(
      /^[a-z0-9][a-z0-9.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)+(?=[:@])(:\w[\w.-]*)?(@sha256:[0-9a-f]{64})?$/,
      "Give an image with its registry and a tag or digest, such as registry.example.com/engine:v1.",
    ),
);
