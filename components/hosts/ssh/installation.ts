import * as pulumi from "@pulumi/pulumi";
import { digest } from "../../plan/digest";
import type { SshAccess } from "../../plan/inventory";
import { valueOf } from "../../value-of";

export interface InstallationInputs {
  access: SshAccess;
  script: string;
  deadlineSeconds: number;
  /** The payload, without the bundle's files. */
  stdin: string;
}

export type Stored = InstallationInputs & {
  digest: string;
  /** The resource's own URN, which a dynamic provider is not told. It picks the row of Pulumi's display. */
  row?: string;
};

const installer = require.resolve("./install");

// Pulumi stores these twice for every node, so they only point at the code. The path differs between machines, which is
// why `diff` does not leave the comparison to the engine. `create` and `update` both get the new inputs last.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- An import would be stored too.
const run = (...args: unknown[]): Promise<pulumi.dynamic.CreateResult> => require(installer).install(args.pop());

const provider: pulumi.dynamic.ResourceProvider = {
  diff: async (_id, olds: Stored, news: Stored) => ({ changes: olds.digest !== news.digest }),
  create: run,
  update: run,
};

/**
 * Runs the step that installs the bundle. A Command would keep the bundle in state, twice for each node; this reads it
 * from the package as it connects. Deleting it does nothing.
 */
export class Installation extends pulumi.dynamic.Resource {
  constructor(
    name: string,
    inputs: { [Key in keyof InstallationInputs]: pulumi.Input<InstallationInputs[Key]> },
    opts?: pulumi.CustomResourceOptions,
  ) {
    // As an output it would make this depend on its parent, and so on the steps that wait for it.
    const row = valueOf(pulumi.createUrn(name, "pulumi-nodejs:dynamic:Resource", opts?.parent));
    super(provider, name, { ...inputs, row, digest: pulumi.output(Object.values(inputs)).apply(digest) }, opts);
  }
}
