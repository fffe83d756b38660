import path from "node:path";

/** The same folder whether this code runs from source, from dist/ or from someone's node_modules. */
export const packageRoot: string = path.dirname(require.resolve("bulkhead/package.json"));
