// The process that serves Azure's API to Microsoft's SDKs, and the metadata service to the VMs.
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { bridge, labNetwork } from "../../../network";
import { detach } from "../disks";
import { routeFrontends } from "../service-balancers";
import { all } from "../store";
import { answerApi } from "./api";
import { serviceCertificate } from "./certificate";
import { listenerFor } from "./http";
import { answerMetadata } from "./metadata";
import { ports } from "./start";

async function main(): Promise<void> {
  const api = https.createServer({ ...(await serviceCertificate()), keepAliveTimeout: 0 }, listenerFor(answerApi));
  const metadata = http.createServer(listenerFor(answerMetadata));
  await once(api.listen(ports.resourceManager, labNetwork.gateway), "listening");
  await once(metadata.listen(ports.metadata, labNetwork.gateway), "listening");
  process.send?.("listening");
  while (fs.existsSync(`/sys/class/net/${bridge}`)) {
    await routeFrontends().catch(console.error);
    await sleep(2000);
  }
  for (const disk of all("disk")) await detach(disk);
  process.exit();
}

void main();
