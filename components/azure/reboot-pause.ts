import * as pulumi from "@pulumi/pulumi";

/** The agent needs time to report that a step succeeded before that step's reboot stops it. */
export const REBOOT_DELAY_SECONDS = 45;

/** The delay, and as much again for the VM to go down. */
const PAUSE_MS = 2 * REBOOT_DELAY_SECONDS * 1000;

const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, PAUSE_MS));

const provider: pulumi.dynamic.ResourceProvider = {
  create: (inputs) => pause().then(() => ({ id: "pause", outs: inputs })),
  update: (_id, _olds, news) => pause().then(() => ({ outs: news })),
};

/**
 * Waits whenever `trigger` changes. A command that starts before a reboot is cut off and never resumed, while one that
 * is sent during it is delivered afterwards.
 */
export class RebootPause extends pulumi.dynamic.Resource {
  constructor(name: string, trigger: pulumi.Input<unknown>, opts: pulumi.CustomResourceOptions) {
    super(provider, name, { trigger }, opts);
  }
}
