/** One of the SDK's entry points, from the copy of the SDK that the program or policy pack in `folder` uses. */
export function sdkCommand(name: string, folder: string): string {
  return require.resolve(`@pulumi/pulumi/cmd/${name}`, { paths: [folder] });
}
