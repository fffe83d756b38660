import * as pulumi from "@pulumi/pulumi";

/** A step that reboots its VM first gives the agent 45 s to report. As much again is for the VM to go down. */
const PAUSE_MS = 90_000;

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
