// The runbook's "Reconfigure". Each task sets a value that no earlier move has set, or takes its setting away.
import { labNetwork } from "../../../lab";
import { sshKeyPair } from "../ssh-key-pair";
import { change } from "./change";
import type { Task, Walk } from "./walk";

function setOrRemove(walk: Walk, holder: object, key: string, value: unknown) {
  if (key in holder && walk.dice.toss()) delete holder[key];
  else holder[key] = value;
}

const reconfigure = (what: string, seconds: number, edit: (config, walk: Walk) => unknown): Task => ({
  name: `reconfigure ${what}`,
  play: (walk) => change(walk, seconds, (config) => edit(config, walk)),
});

export const reconfigurations = [
  reconfigure("the API server", 15, (config, walk) =>
    setOrRemove(walk, config, "apiServer", { extraArgs: { "event-ttl": `${60 + walk.move}m` } }),
  ),
  reconfigure("the kubelet", 10, (config, walk) => setOrRemove(walk, config.kubelet, "maxPods", 40 + (walk.move % 60))),
  reconfigure("labels and taints", 3, (_config, walk) => {
    const value = `move-${walk.move}`;
    setOrRemove(walk, walk.cluster.node(walk.dice.pick(walk.nodes)), "labels", { walk: value });
    const taints = [{ key: "walk", value, effect: "PreferNoSchedule" }];
    setOrRemove(walk, walk.cluster.node(walk.dice.pick(walk.workers)), "taints", taints);
  }),
  reconfigure("authorizedKeys", 1, ({ authorizedKeys }, walk) => {
    authorizedKeys.ops = authorizedKeys.ops.length > 0 && walk.dice.toss() ? [] : [sshKeyPair("ops").publicKey];
  }),
  // All that hosts fetch is on the walk's mirror, which they reach directly. So it can pass for the proxy too.
  reconfigure("httpProxy", 10, (config, walk) =>
    setOrRemove(walk, config, "httpProxy", {
      url: config.registryMirrors[config.imageRepository],
      noProxy: [labNetwork.gateway, `move-${walk.move}.test`],
    }),
  ),
  reconfigure("blockedAddresses", 3, (config, walk) =>
    setOrRemove(walk, config, "podNetwork", { blockedAddresses: [`${labNetwork.gateway}:${1000 + walk.move}`] }),
  ),
];
