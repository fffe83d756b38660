import { z } from "zod";
import type { ClusterSettings } from "./settings";

export const owned = "Bulkhead sets this itself, to keep its guarantees. Remove it.";

const kubeletReserved = [
  "authentication",
  "authorization",
  "cgroupDriver",
  "readOnlyPort",
  "rotateCertificates",
  "serverTLSBootstrap",
  "tlsCertFile",
  "tlsPrivateKeyFile",
];

const componentConfig = (reserved: string[]): z.ZodDefault<z.ZodRecord<z.ZodString, z.ZodUnknown>> =>
  z
    .record(
      z.string().refine((field) => !["apiVersion", "kind", ...reserved].includes(field), owned),
      z.unknown(),
    )
    .default({});

export const kubeletSchema = componentConfig(kubeletReserved);
export const kubeProxySchema = componentConfig(["clusterCIDR"]);

export const unknownFieldWarnings = (_settings: ClusterSettings): string[] => [];
