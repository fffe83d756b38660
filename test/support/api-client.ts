// Calls the API from this process, which costs far less than starting kubectl.
import fs from "node:fs";
import https from "node:https";
import { text } from "node:stream/consumers";
import YAML from "yaml";

const decoded = (data) => Buffer.from(data, "base64");

/** Holds the cluster's kubeconfig as it is now. */
export class ApiClient {
  /** The URL of each control plane. */
  readonly servers: string[];
  private readonly credentials: https.RequestOptions;
  private turn = 0;

  constructor(
    cluster,
    private readonly timeoutMs = 15_000,
  ) {
    const { clusters, users } = YAML.parse(fs.readFileSync(cluster.kubeconfigFile, "utf8"));
    this.servers = clusters.map((entry) => entry.cluster.server);
    this.credentials = { ca: decoded(clusters[0].cluster["certificate-authority-data"]) };
    this.signInAs(users[0].user);
  }

  /** Takes a kubeconfig's user, and keeps the CA. */
  signInAs(user) {
    this.credentials.cert = decoded(user["client-certificate-data"]);
    this.credentials.key = decoded(user["client-key-data"]);
  }

  /** Reads from one server, or creates the object there. One that exists will do, since a try may be repeated. */
  async at(server: string, path: string, object?: object) {
    const options = {
      ...this.credentials,
      method: object ? "POST" : "GET",
      headers: { "Content-Type": "application/json" },
      agent: false,
    };
    const response: any = await new Promise((resolve, reject) => {
      const request = https.request(server + path, options, resolve).on("error", reject);
      const deadline = setTimeout(() => request.destroy(new Error(`${server} is too slow`)), this.timeoutMs);
      request.on("close", () => clearTimeout(deadline)).end(object && JSON.stringify(object));
    });
    const body = await text(response);
    if (response.statusCode < 300 || (object && response.statusCode === 409)) return JSON.parse(body);
    throw new Error(`${server}${path} gave ${response.statusCode}: ${body}`);
  }

  /** As a balancer would: takes the servers in turn, and tries the next if one fails. */
  async call(path: string, object?: object) {
    const first = this.turn++ % this.servers.length;
    const errors: string[] = [];
    for (const server of [...this.servers.slice(first), ...this.servers.slice(0, first)]) {
      try {
        return await this.at(server, path, object);
      } catch (error) {
        errors.push(String(error));
        // That server passes its health check, so a balancer would hand its answer on.
        if (/transform|decrypt|gave 401|certificate/.test(String(error))) break;
      }
    }
    throw new Error(errors.join("; "));
  }
}
