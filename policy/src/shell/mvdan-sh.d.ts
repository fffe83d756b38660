declare module "mvdan-sh" {
  export const syntax: { NewParser(): { Parse(source: string, name: string): { __internal_object__: unknown } } };
}
