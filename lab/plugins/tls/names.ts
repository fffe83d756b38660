import { Name, SubjectAlternativeNameExtension, type Extension } from "@peculiar/x509";
import net from "node:net";
import { z } from "zod";

const text = z.string().optional();

/** The inputs that say whom a certificate is for. */
export const namesSchema = z.strictObject({
  subject: z
    .strictObject({
      country: text,
      province: text,
      locality: text,
      streetAddresses: z.array(z.string()).max(1).optional(),
      postalCode: text,
      organization: text,
      organizationalUnit: text,
      commonName: text,
      serialNumber: text,
    })
    .optional(),
  dnsNames: z.array(z.string()).optional(),
  ipAddresses: z.array(z.string().refine(net.isIP, "Invalid IP address")).optional(),
  uris: z.array(z.string()).optional(),
});
type Names = z.infer<typeof namesSchema>;

/** In Go's order and with Go's string types, so that the encoded name is the same to the byte. */
export function subjectName({ subject = {} }: Names): Name {
  const attributes = [
    ["2.5.4.6", subject.country],
    ["2.5.4.8", subject.province],
    ["2.5.4.7", subject.locality],
    ["2.5.4.9", subject.streetAddresses?.[0]],
    ["2.5.4.17", subject.postalCode],
    ["2.5.4.10", subject.organization],
    ["2.5.4.11", subject.organizationalUnit],
    ["2.5.4.3", subject.commonName],
    ["2.5.4.5", subject.serialNumber],
  ] as const;
  const typed = (value: string): { printableString: string } | { utf8String: string } =>
    /^[A-Za-z0-9 '()+,./:=?-]*$/.test(value) ? { printableString: value } : { utf8String: value };
  return new Name(attributes.flatMap(([oid, value]) => (value ? [{ [oid]: [typed(value)] }] : [])));
}

export function alternativeNames({ dnsNames = [], ipAddresses = [], uris = [] }: Names, critical = false): Extension[] {
  const names = [
    ...dnsNames.map((value) => ({ type: "dns" as const, value })),
    ...ipAddresses.map((value) => ({ type: "ip" as const, value })),
    ...uris.map((value) => ({ type: "url" as const, value })),
  ];
  return names.length === 0 ? [] : [new SubjectAlternativeNameExtension(names, critical)];
}

export function namesIn(extension: SubjectAlternativeNameExtension | undefined): Names {
  const values = (wanted: string): string[] =>
    (extension?.names.items ?? []).filter(({ type }) => type === wanted).map(({ value }) => value);
  return { dnsNames: values("dns"), ipAddresses: values("ip"), uris: values("url") };
}
