import fs from "node:fs";
import { defaultKubernetesVersion } from "../../lab";
import { imageLayout } from "../../lab/images";
import { registryRoutes } from "../../lab/mirror/registry";
import { serveHttps } from "./https-server";

/** Serves the lab's images under a private CA, to one login. */
export async function startPrivateRegistry() {
  const routes = await registryRoutes([await imageLayout(defaultKubernetesVersion)]);
  const login = { username: "puller", password: `it's "$(private)" \\ zqx9wjv` };
  const { host, caCertPem, stop } = await serveHttps((request, response) => {
    const expected = Buffer.from(`${login.username}:${login.password}`).toString("base64");
    if (request.headers.authorization !== `Basic ${expected}`) {
      return void response.writeHead(401, { "WWW-Authenticate": 'Basic realm="private"' }).end();
    }
    const served = routes.get(request.url!);
    if (!served) return void response.writeHead(404).end();
    const body = fs.readFileSync(served.file);
    response.writeHead(200, { "Content-Length": body.length, ...served.headers }).end(body);
  });
  return { host, image: `${host}/busybox:lab`, caCertPem, login, stop };
}
