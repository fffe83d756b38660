// For compilers that do not read `exports`. A `types` field would also divert this checkout's imports from index.ts.
export * from "./dist/index";
