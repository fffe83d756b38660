import fs from "node:fs";
import path from "node:path";
import { checkEncryptionKeys, encryptionKeysIn } from "../../../cli/backup-keys";
import { temporaryFolder } from "./fixtures";

const file = path.join(temporaryFolder(), "snapshot.db");

test.each([0, 1, 12, 27])("a key is found with %i bytes of its name in the read before", async (bytes) => {
  const start = Buffer.alloc(64 * 1024 - bytes, 0xff);
  fs.writeFileSync(
    file,
    Buffer.concat([start, Buffer.from("k8s:enc:secretbox:v1:key12:x k8s:enc:secretbox:v1:key3:")]),
  );
  expect(await encryptionKeysIn(file)).toEqual([3, 12]);
});

test("a backup is refused only if all its keys are shed", () => {
  expect(() => checkEncryptionKeys("b.tgz", [1, 2], 3)).toThrow("needs encryption key 2");
  expect(checkEncryptionKeys("b.tgz", [2, 3], 3)).toContain("traces of encryption key 2");
  expect(checkEncryptionKeys("b.tgz", [3], 3)).toBeUndefined();
  expect(checkEncryptionKeys("b.tgz", [], 3)).toBeUndefined();
});
