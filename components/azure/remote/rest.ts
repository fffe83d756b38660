import execa from "execa";

/** Azure answered, and refused. */
export class AzureRestError extends Error {
  get notFound(): boolean {
    return /^Not Found\b/.test(this.message);
  }
}

/**
 * One request to Azure Resource Manager, as whoever ran `az login`. The CLI knows the cloud's endpoint and keeps the
 * token. The body may hold a secret, so it goes on standard input.
 */
export async function azureRest<T>(method: "get" | "put" | "post" | "delete", url: string, body?: object): Promise<T> {
  const args = ["rest", "--method", method, "--url", url, "--output", "json", "--only-show-errors"];
  const result = await execa("az", body ? [...args, "--body", "@-"] : args, {
    input: body ? JSON.stringify(body) : "",
    reject: false,
  });
  if ((result as { code?: string }).code === "ENOENT") {
    throw new Error("Reaching Azure nodes needs the Azure CLI. Install `az` and run `az login`.");
  }
  if (result.failed) throw new AzureRestError(result.stderr.trim().replace(/^ERROR: /, ""));
  return JSON.parse(result.stdout || "null") as T;
}
