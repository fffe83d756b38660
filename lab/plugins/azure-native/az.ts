// Stands in for the two commands of the Azure CLI that a login needs.
import { labNetwork } from "../../network";
import { ports, startService } from "./service/start";
import { tokenFor, user } from "./service/tokens";

async function answer(command: string): Promise<object> {
  await startService();
  if (command === "cloud show") {
    return { endpoints: { resourceManager: `https://${labNetwork.gateway}:${ports.resourceManager}/` } };
  }
  if (command === "account get-access-token") {
    return { accessToken: await tokenFor(user), expires_on: Math.floor(Date.now() / 1000) + 3600 };
  }
  throw new Error("The lab's stand-in for az implements only `cloud show` and `account get-access-token`.");
}

answer(process.argv.slice(2, 4).join(" ")).then(
  (response) => console.log(JSON.stringify(response)),
  (error: Error) => {
    console.error(`ERROR: ${error.message}`);
    process.exitCode = 1;
  },
);
