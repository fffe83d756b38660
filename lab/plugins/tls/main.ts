import { serveProvider, type ResourceType } from "../framework";
import { certRequest } from "./cert-request";
import { locallySignedCert, selfSignedCert } from "./certificates";
import { privateKey } from "./private-key";

const resources: Record<string, ResourceType> = {
  "tls:index/privateKey:PrivateKey": privateKey,
  "tls:index/certRequest:CertRequest": certRequest,
  "tls:index/selfSignedCert:SelfSignedCert": selfSignedCert,
  "tls:index/locallySignedCert:LocallySignedCert": locallySignedCert,
};

serveProvider({ resource: (type) => resources[type] });
