import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { debianArchive } from "../../../lab/mirror/debian-archive";
import { type FileServer, serveFiles } from "../../../lab/mirror/server";
import { downloadChecked } from "../../../lab/setup/download";

let folder: string;
let upstream: FileServer;
let contents: Record<string, string | Error>;
let requests: string[];

// The lab's programs run under util-linux's setpriv.
(process.platform === "linux" ? describe : describe.skip)("downloads", () => {
  beforeEach(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "lab-"));
    requests = [];
    upstream = await serveFiles("127.0.0.1", (urlPath) => {
      const content = contents[urlPath];
      const file = path.join(folder, `served-${requests.push(urlPath)}`);
      if (content === undefined) return undefined;
      if (content instanceof Error) throw content;
      fs.writeFileSync(file, content);
      return { file };
    });
  });

  afterEach(async () => {
    await upstream.stop();
    fs.rmSync(folder, { recursive: true });
  });

  describe("of a release", () => {
    const sum = createHash("sha256").update("program").digest("hex");
    const download = () => downloadChecked(`${upstream.url}/tool`, path.join(folder, "tool"));

    it.each([sum, `${sum}  tool.tgz\n`])("pass with the published checksum %j", async (published) => {
      contents = { "/tool": "program", "/tool.sha256": published };
      await download();
      expect(fs.readFileSync(path.join(folder, "tool"), "utf8")).toBe("program");
    });

    it("are deleted when they differ from it", async () => {
      contents = { "/tool": "tampered", "/tool.sha256": sum };
      await expect(download()).rejects.toThrow(`its makers publish ${sum}`);
      expect(fs.existsSync(path.join(folder, "tool"))).toBe(false);
    });

    it("fail when none is published", async () => {
      contents = { "/tool": "program" };
      await expect(download()).rejects.toThrow(/404/);
    });
  });

  describe("through the Debian mirror", () => {
    let mirror: FileServer;
    const get = async (urlPath: string) => {
      const response = await fetch(mirror.url + urlPath);
      return response.ok ? response.text() : response.status;
    };

    beforeEach(async () => {
      mirror = await serveFiles("127.0.0.1", debianArchive(upstream.url, path.join(folder, "archive")));
    });
    afterEach(() => mirror.stop());

    it("fetch a package once", async () => {
      contents = { "/pool/main/a/a_1+deb13~u1.deb": "package" };
      const ask = () => get("/pool/main/a/a_1%2bdeb13%7eu1.deb");
      expect([...(await Promise.all([ask(), ask()])), await ask()]).toEqual(["package", "package", "package"]);
      expect(requests).toHaveLength(1);
    });

    it("follow an index that changes, and do not remember a miss", async () => {
      contents = {};
      expect(await get("/dists/trixie/InRelease")).toBe(404);
      for (const release of ["first", "second"]) {
        contents = { "/dists/trixie/InRelease": release };
        expect(await get("/dists/trixie/InRelease")).toBe(release);
      }
    });

    it("never keep an error page as a package", async () => {
      contents = { "/pool/a.deb": new URIError("refused") };
      expect(await get("/pool/a.deb")).toBe(502);
      contents = { "/pool/a.deb": "package" };
      expect(await get("/pool/a.deb")).toBe("package");
    });

    it.each(["/README", "/pool/..%2f..%2fserved-1", "/pool/a%3fb", "/pool/"])("do not pass on %s", async (urlPath) => {
      expect(await get(urlPath)).toBe(404);
      expect(requests).toEqual([]);
    });
  });
});
