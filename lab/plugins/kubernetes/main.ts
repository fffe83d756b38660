import { failuresOf, serveProvider } from "../framework";
import { connect, type Cluster } from "./cluster";
import { kindOf } from "./kinds";
import { objectResource } from "./object";
import { diffSettings, settingsSchema } from "./settings";

let cluster: Cluster;

serveProvider({
  checkConfig: (config) => failuresOf(settingsSchema, config),
  diffConfig: diffSettings,
  async configure(config) {
    cluster = await connect(settingsSchema.parse(config));
  },
  resource(type) {
    const kind = kindOf(type);
    return kind && objectResource(kind, cluster);
  },
});
