import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import execa from "execa";
import * as tar from "tar";
import { findOnPath } from "../../lab/toolchain/files";
import { rules } from "../../policy/src/rules";
import { root } from "./support/engine";

const PACKS = "/api/orgs/shop/policypacks";
const bodies = new Map<string, Buffer>();

/** As much of Pulumi's service as a publication calls. */
const service = http.createServer(async (request, response) => {
  const call = `${request.method} ${request.url}`;
  bodies.set(call, await buffer(request));
  const answers: Record<string, object> = {
    "GET /api/user": { githubLogin: "ops", organizations: [{ githubLogin: "shop" }] },
    [`POST ${PACKS}`]: { version: 1, uploadURI: `http://${request.headers.host}/upload` },
  };
  response.end(JSON.stringify(answers[call] ?? {}));
});
let scratch: string;

beforeAll(async () => {
  scratch = fs.mkdtempSync(path.join(os.tmpdir(), "publish-"));
  await new Promise<void>((resolve) => service.listen(0, "127.0.0.1", resolve));
});
afterAll(() => {
  service.close();
  fs.rmSync(scratch, { recursive: true });
});

// The lab's stand-in for the analyzer serves no backend but the lab's.
const hasOfficialCli = findOnPath("pulumi-language-nodejs").length > 0;

(hasOfficialCli ? test : test.skip)(
  "pulumi policy publish uploads the pack and its rules (needs Pulumi's own CLI)",
  async () => {
    const { exitCode, all } = await execa("pulumi", ["policy", "publish", "shop", "--non-interactive"], {
      cwd: path.join(root, "policy"),
      env: {
        PULUMI_SKIP_UPDATE_CHECK: "true",
        PULUMI_HOME: scratch,
        PULUMI_BACKEND_URL: `http://127.0.0.1:${(service.address() as AddressInfo).port}`,
        PULUMI_ACCESS_TOKEN: "for-the-mock",
        // `npm test` passes its own config on, which would hide a fault in .npmrc.
        npm_config_foreground_scripts: undefined,
      },
      all: true,
      reject: false,
    });
    expect({ exitCode, all }).toEqual({ exitCode: 0, all: expect.stringContaining("Permalink") });

    const { name, versionTag, policies } = JSON.parse(String(bodies.get(`POST ${PACKS}`)));
    expect(policies).toMatchObject(
      rules
        .toSorted((a, b) => (a.name < b.name ? -1 : 1))
        .map((rule) => ({
          name: rule.name,
          enforcementLevel: rule.level,
          configSchema: { properties: { exemptions: {} } },
        })),
    );
    expect([...bodies.keys()]).toContain(`POST ${PACKS}/${name}/versions/${versionTag}/complete`);

    const [file, files] = [path.join(scratch, "pack.tgz"), [] as string[]];
    fs.writeFileSync(file, bodies.get("PUT /upload")!);
    await tar.list({ file, onReadEntry: (entry) => files.push(entry.path) });
    expect(files).toEqual(expect.arrayContaining(["package/PulumiPolicy.yaml", "package/dist/pack.js"]));
  },
);
