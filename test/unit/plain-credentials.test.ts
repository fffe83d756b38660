import { plainCredentialsWarning } from "../../stacks/plain-credentials";

const config = {
  ssh: { user: "root", privateKey: "hush" },
  registries: { "a.example.com": { username: "puller", password: "hush" } },
  backup: { s3: { accessKeyId: "id", secretAccessKey: "hush" } },
};

test("credentials that are not secret are named, and not quoted", () => {
  const warning = plainCredentialsWarning(config, ["ssh"]);
  expect(warning).toContain('read registries["a.example.com"].password, backup.s3.secretAccessKey. ');
  expect(warning).not.toContain("hush");
});

test("secret ones, and none at all, bring no warning", () => {
  expect(plainCredentialsWarning(config, Object.keys(config))).toBeUndefined();
  expect(plainCredentialsWarning({ ssh: { user: "root" }, audit: null }, [])).toBeUndefined();
});
