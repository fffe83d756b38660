import { azureVm, base64, cloudConfig, extension, instance, remote, resource } from "./support/fixtures";
import { describeRule, unknown } from "./support/judge";
import { identity } from "./support/pki";

const inbound = {
  direction: "Inbound",
  access: "Allow",
  protocol: "Tcp",
  priority: 200,
  sourceAddressPrefix: "*",
  destinationPortRange: "22",
};
const azureRule = (more: object) => resource("azure-native:network:SecurityRule", { ...inbound, ...more });
const azureGroup = (...securityRules: unknown[]) =>
  resource("azure-native:network/v20240501:NetworkSecurityGroup", { securityRules });
const awsGroup = (rule: object) =>
  resource("aws:ec2/securityGroup:SecurityGroup", { ingress: [{ cidrBlocks: ["0.0.0.0/0"], ...rule }] });
const denial = { ...inbound, access: "Deny", sourcePortRange: "*", destinationAddressPrefix: "*" };
const OPEN = "opens port 22";

describeRule("ssh-not-open-to-world", {
  passes: {
    "an office": azureRule({ sourceAddressPrefix: "203.0.113.0/24" }),
    "a private network": awsGroup({ protocol: "tcp", fromPort: 22, toPort: 22, cidrBlocks: ["10.0.0.0/8"] }),
    "other ports with 22 in them": azureRule({
      destinationPortRange: undefined,
      destinationPortRanges: ["2222", "220-230"],
    }),
    UDP: azureRule({ protocol: "Udp" }),
    "an outbound rule": azureRule({ direction: "Outbound" }),
    "an egress rule": resource("aws:ec2/securityGroupRule:SecurityGroupRule", {
      type: "egress",
      protocol: "-1",
      cidrBlocks: ["0.0.0.0/0"],
    }),
    "an earlier denial": azureGroup({ ...denial, priority: 100 }, { ...inbound, destinationPortRange: "*" }),
    "Google's source tags": resource("gcp:compute/firewall:Firewall", {
      allows: [{ protocol: "tcp" }],
      sourceTags: ["bastion"],
    }),
  },
  fails: {
    "a standalone rule": [azureRule({}), OPEN],
    "other cases and spaces": [azureRule({ access: "allow", protocol: "*", sourceAddressPrefix: " internet " }), OPEN],
    "a range in a list, beside unknowns": [
      azureGroup(unknown, { ...inbound, destinationPortRange: undefined, destinationPortRanges: [unknown, "20-25"] }),
      OPEN,
    ],
    "a later denial": [azureGroup({ ...denial, priority: 300 }, inbound), OPEN],
    "half the world": [azureRule({ sourceAddressPrefix: undefined, sourceAddressPrefixes: ["128.0.0.0/1"] }), OPEN],
    "the classic provider": [resource("azure:network/networkSecurityRule:NetworkSecurityRule", inbound), OPEN],
    "AWS, all protocols": [awsGroup({ protocol: "-1", fromPort: 0, toPort: 0 }), OPEN],
    "AWS, IPv6": [
      resource("aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule", {
        ipProtocol: "6",
        fromPort: 0,
        toPort: 65535,
        cidrIpv6: "::/0",
      }),
      OPEN,
    ],
    "Google, with no ports or sources": [
      resource("gcp:compute/firewall:Firewall", { allows: [{ protocol: "tcp" }] }),
      OPEN,
    ],
    Hetzner: [
      resource("hcloud:index/firewall:Firewall", {
        rules: [{ direction: "in", protocol: "tcp", port: "any", sourceIps: ["0.0.0.0/0"] }],
      }),
      OPEN,
    ],
    DigitalOcean: [
      resource("digitalocean:index/firewall:Firewall", {
        inboundRules: [{ protocol: "tcp", portRange: "1-65535", sourceAddresses: ["::/0"] }],
      }),
      OPEN,
    ],
    Linode: [
      resource("linode:index/firewall:Firewall", {
        inbounds: [{ action: "ACCEPT", protocol: "TCP", ports: "80, 22", ipv4s: ["0.0.0.0/0"] }],
      }),
      OPEN,
    ],
    OpenStack: [resource("openstack:networking/secGroupRule:SecGroupRule", { direction: "ingress" }), OPEN],
  },
});

describeRule("ssh-no-password-login", {
  passes: {
    "an empty key list": azureVm({
      linuxConfiguration: { disablePasswordAuthentication: true, ssh: { publicKeys: [] } },
    }),
    "an empty key list in cloud-config": instance(
      cloudConfig({ ssh_pwauth: false, users: [{ name: "a", ssh_authorized_keys: [] }] }),
    ),
    Windows: azureVm(
      { adminPassword: "x" },
      { storageProfile: { imageReference: { publisher: "MicrosoftWindowsServer" } } },
    ),
    "an edit that turns it off": remote(
      "sed -i 's/PasswordAuthentication yes/PasswordAuthentication no/' /etc/ssh/sshd_config",
    ),
    "a search for it": remote("sshd -T | grep 'passwordauthentication yes'"),
  },
  fails: {
    "Azure's switch": [azureVm({ linuxConfiguration: { disablePasswordAuthentication: false } }), "password"],
    "a password and no linuxConfiguration": [azureVm({ adminPassword: unknown }), "does not set"],
    "the classic provider": [
      resource("azure:compute/linuxVirtualMachine:LinuxVirtualMachine", { disablePasswordAuthentication: false }),
      "password",
    ],
    "cloud-config": [instance("#cloud-config\nssh_pwauth: yes"), "ssh_pwauth"],
    "a connection": [remote("true", { connection: { password: unknown } }), "with a password"],
    "an appended line": [
      remote("echo PasswordAuthentication yes >>/etc/ssh/sshd_config.d/a.conf"),
      "PasswordAuthentication",
    ],
    "an edit": [
      remote("sudo sed -i 's/^#\\?PasswordAuthentication.*/PasswordAuthentication yes/' /etc/ssh/sshd_config"),
      "PasswordAuthentication",
    ],
    sshpass: [remote("sshpass -p x ssh a true"), "sshpass"],
  },
});

describeRule("ssh-host-key-pinned", {
  passes: {
    "a key that is not known yet": remote("true", { connection: { hostKey: unknown } }),
    "strict checking": remote("ssh -o StrictHostKeyChecking=yes a true"),
  },
  fails: {
    "no key, and an unknown host": [remote("true", { connection: { host: unknown } }), "host has no hostKey"],
    "a bastion": [remote("true", { connection: { hostKey: "k", proxy: { host: "b" } } }), "bastion has no hostKey"],
    "a copy": [resource("command:remote:CopyToRemote", { connection: { hostKey: " " } }), "no hostKey"],
    scp: [remote("scp -oStrictHostKeyChecking=no a b:"), "scp runs"],
  },
  warns: { "a scanned key": [remote("ssh-keyscan a >>~/.ssh/known_hosts"), "takes any key"] },
});

const key = identity("CN=a").then((made) => made.key);

describeRule("no-private-key-in-command", {
  passes: {
    "standard input": async () => remote("cat >key", { stdin: await key }),
    "the environment": async () => remote('echo "$KEY" >key', { environment: { KEY: await key } }),
    "a search for the header": remote("grep -r -- '-----BEGIN PRIVATE KEY-----' /etc"),
  },
  fails: {
    echo: [async () => remote(`echo '${await key}' >key`), "process list"],
    "base64 in a delete": [
      async () => remote("true", { delete: `echo ${base64(await key)} | base64 -d` }),
      "process list",
    ],
    "an extension's command": [
      async () => extension({ protectedSettings: { commandToExecute: `setup ${JSON.stringify(await key)}` } }),
      "process list",
    ],
  },
});
