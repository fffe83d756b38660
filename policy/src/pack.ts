// The engine starts this file. Programs that import the package get index.ts, which starts nothing.
import { servePack } from "./server/serve";
import { rules } from "./rules";

servePack({ name: "bulkhead", rules });
