// One component with no cluster: no key opens root, and exactly the team's keys open `support`.
import * as pulumi from "@pulumi/pulumi";
import { AuthorizedKeys, SshHost } from "bulkhead";

const config = new pulumi.Config();
const host = new SshHost({ address: "10.0.0.5", user: "deploy", hostKey: config.require("hostKey") });

new AuthorizedKeys("root", { host, account: "root", keys: [] });
new AuthorizedKeys("support", { host, account: "support", keys: config.requireObject<string[]>("teamKeys") });
