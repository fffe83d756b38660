// Sends each configured text to a host as a setting and as a file.
const pulumi = require("@pulumi/pulumi");
const { SshHost } = require("../../../dist/components");

const config = new pulumi.Config();
const texts = Object.fromEntries(
  config.requireObject("texts").map((text, index) => [`T${index}`, Buffer.from(text, "base64").toString()]),
);
const host = new SshHost(config.requireObject("host"));

host.run("payloads", {
  id: "payloads",
  script: `mkdir /root/got; for name in T*; do cp "$name" /root/got/; printf %s "\${!name}" >"/root/got/$name.setting"; done`,
  settings: texts,
  files: texts,
  deadlineSeconds: 60,
});
if (config.get("hang")) host.run("hang", { id: "hang", script: "sleep 600", deadlineSeconds: 8 });
