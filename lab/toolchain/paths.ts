import path from "node:path";
import { pathToFileURL } from "node:url";
import { stateDir } from "../paths";

export const toolchainDir: string = path.join(stateDir, "pulumi");
export const backendDir: string = path.join(toolchainDir, "state");
export const backendUrl: string = pathToFileURL(backendDir).href;
export const passphraseFile: string = path.join(stateDir, "lab", "passphrase");
