import * as pulumi from "@pulumi/pulumi";
import type { Review } from "../plan/ledger";

/** Sees the last record at preview. Pulumi serialises it, so it may use no library. */
export type Reviewer<Declared, Kept> = (old: Kept | undefined, declared: Declared) => Review<Kept>;

function providerOf<Declared, Kept>(review: Reviewer<Declared, Kept>): pulumi.dynamic.ResourceProvider {
  return {
    async check(olds, news) {
      const { record, problems } = review(olds?.declared ? olds : undefined, news.declared);
      const failures = problems.map(({ key, message }) => ({ property: "", reason: `${key}: ${message}` }));
      return { inputs: { ...record, __provider: news.__provider }, failures };
    },
    create: async (inputs) => ({ id: "ledger", outs: inputs }),
    update: async (_id, _olds, news) => ({ outs: news }),
  };
}

export type Recorded<Kept> = pulumi.Resource & { [Field in keyof Kept]-?: pulumi.Output<Kept[Field]> };

/**
 * A program cannot read its old state, but a dynamic resource's `check` can. What `review` returns is kept for the
 * next run, and its problems refuse this one. `fields` names what the record holds besides `declared`.
 */
export function keepRecord<Declared, Kept extends { declared: Declared }>(
  name: string,
  args: { declared: pulumi.Input<object>; review: Reviewer<Declared, Kept>; fields?: (keyof Kept)[] },
  opts?: pulumi.CustomResourceOptions,
): Recorded<Kept> {
  const outputs = Object.fromEntries((args.fields ?? []).map((field) => [field, undefined]));
  return new StackRecord(providerOf(args.review), name, { ...outputs, declared: args.declared }, opts) as never;
}

class StackRecord extends pulumi.dynamic.Resource {}
