import { once } from "node:events";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import type { SurveyOffer } from "../../components/cluster/offer-survey";
import type { HostAccess } from "../../components/plan/inventory";
import { redact } from "../../components/plan/redact";
import { withScratchFolder } from "../scratch";
import type { PulumiResult, Stack } from "../stack";

export interface Target {
  cluster: string;
  node: string;
  /** Missing when the preview does not know the host. */
  known?: { access: HostAccess; settings: Record<string, string> };
}

/** macOS's limit, the lower one. A longer path would be cut short, and might then lie outside the private folder. */
const MAX_SOCKET_PATH_BYTES = 103;

const PREVIEW = ["preview", "--non-interactive", "--color", "never", "--refresh=false", "--suppress-outputs"];

function previewFailure({ all = "" }: PulumiResult): Error {
  const reason = /^Diagnostics:\n([^]*)/m.exec(all)?.[1] ?? all;
  return new Error(`The preview failed, so no host was surveyed.\n${redact(reason).trimEnd()}`);
}

/** Previews the stack, and gives what each of its Clusters sent meanwhile. */
async function listenToPreview(stack: Stack, socket: string): Promise<string[]> {
  if (Buffer.byteLength(socket) > MAX_SOCKET_PATH_BYTES) {
    throw new Error(`The path of ${os.tmpdir()} is too long for a socket. Point TMPDIR at a shorter one.`);
  }
  const received: Promise<string>[] = [];
  const server = net.createServer((connection) => received.push(text(connection)));
  await once(server.listen(socket), "listening");
  try {
    const preview = await stack.run(PREVIEW, { env: { BULKHEAD_SURVEY_SOCKET: socket } });
    if (preview.exitCode !== 0) throw previewFailure(preview);
    return await Promise.all(received);
  } finally {
    server.close();
  }
}

function targetsIn(sent: string): Target[] {
  // The parser's own errors quote the text, which holds private keys.
  const parse = (line: string): SurveyOffer => {
    try {
      return JSON.parse(line) as SurveyOffer;
    } catch {
      throw new Error("The program ended while it was naming its hosts. Try again.");
    }
  };
  const offers = sent.split("\n").filter(Boolean).map(parse);
  const known = new Map(offers.flatMap((offer) => ("name" in offer ? [[offer.name, offer] as const] : [])));
  return offers.flatMap((offer) =>
    "names" in offer ? offer.names.map((node) => ({ cluster: offer.cluster, node, known: known.get(node) })) : [],
  );
}

/** The hosts that the stack's program declares now, whether or not `up` has seen them. */
export async function findTargets(stack: Stack): Promise<Target[]> {
  const sent = await withScratchFolder(os.tmpdir(), (folder) => listenToPreview(stack, path.join(folder, "socket")));
  const targets = sent.flatMap(targetsIn);
  if (targets.length > 0) return targets;
  throw new Error(
    "The preview named no host. The program must create a Cluster, outside any `apply`, " +
      "with the same release of Bulkhead as this command.",
  );
}
