import * as pulumi from "@pulumi/pulumi";
import { digest } from "../plan/digest";
import { valueOf } from "../value-of";
import type * as work from "./remote/step";

const actions = { RunCommand: "runStep", MachineRelease: "releaseMachine", Pause: "pause" } as const;
type Type = keyof typeof actions;
type InputsOf<T extends Type> = Parameters<(typeof work)[(typeof actions)[T]]>[0];

const code = require.resolve("./remote/step");

// Pulumi stores these with every resource, so they only point at the code. `create` and `update` get the new inputs last.
const run = (...args: unknown[]): Promise<pulumi.dynamic.CreateResult> => {
  const inputs = args.pop() as { action: string; digest: string };
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- An import would be stored too.
  const perform = require(code)[inputs.action];
  return perform(inputs).then(() => ({ id: "done", outs: { done: inputs.digest } }));
};

const provider: pulumi.dynamic.ResourceProvider = {
  diff: async (_id, olds: { done: string }, news: { digest: string }) => ({ changes: olds.done !== news.digest }),
  create: run,
  update: run,
};

/**
 * Does something in Azure whenever `triggers` change, and leaves nothing there. So a refresh has nothing to misread,
 * and deleting it does nothing. The login is no trigger, nor is the path of the code.
 */
export class Action<T extends Type> extends pulumi.dynamic.Resource {
  declare private readonly done: pulumi.Output<string | undefined>;
  declare private readonly wanted: pulumi.Output<string>;

  constructor(
    type: T,
    name: string,
    inputs: { [Key in keyof InputsOf<T>]: pulumi.Input<InputsOf<T>[Key]> },
    triggers: pulumi.Input<unknown>[],
    opts?: pulumi.CustomResourceOptions,
  ) {
    const wanted = pulumi.output(triggers).apply(digest);
    super(provider, name, { ...inputs, action: actions[type], digest: wanted, done: undefined }, opts, "azure", type);
    this.wanted = wanted;
  }

  async hasRun(): Promise<boolean> {
    const [done, wanted] = await Promise.all([this.done, this.wanted].map(valueOf<unknown>));
    return done !== undefined && done === wanted;
  }
}
