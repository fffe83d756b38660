import type { Resource } from "../../core/resource";
import type { Stack } from "../../core/stack";
import { type Certificate, issuedBy, tlsKind } from "./certificates";

/** At a first preview every PEM is unknown, but the engine already knows which resource each will come from. */
export function sourceOf(stack: Stack, resource: Resource | undefined, property: string): Resource | undefined {
  const sources = resource ? stack.sourcesOf(resource, property).filter(tlsKind) : [];
  return sources.length === 1 ? sources[0] : undefined;
}

export interface TracedCertificate extends Certificate {
  resource: Resource;
  keyResource?: Resource;
  issuer?: string;
}

/** Each certificate once: a request counts only if nothing in the stack signs it. */
export function traceCertificates(stack: Stack): TracedCertificate[] {
  const signed = new Set<Resource>();
  const traced = stack.resources.flatMap((resource): TracedCertificate[] => {
    const own = issuedBy(resource);
    if (!own) return [];
    const request = tlsKind(resource) === "LocallySignedCert" ? sourceOf(stack, resource, "certRequestPem") : resource;
    if (request && request !== resource) signed.add(request);
    const { caCertPem } = resource.props;
    return [
      {
        ...own,
        ...(request && issuedBy(request)),
        at: undefined,
        resource,
        keyResource: sourceOf(stack, request, "privateKeyPem"),
        issuer: sourceOf(stack, resource, "caCertPem")?.urn ?? (typeof caCertPem === "string" ? caCertPem : undefined),
      },
    ];
  });
  return traced.filter(({ resource }) => !signed.has(resource));
}
