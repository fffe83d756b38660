import type { ResourceValidationArgs } from "@pulumi/policy";
import { type AnalyzeRequest, RemediateResponse, Remediation } from "@pulumi/pulumi/proto/analyzer_pb";
import { invoke } from "./invoke";
import { type Pack, loadSdk } from "./pack";
import { resourceOf } from "./resources";

/** Lets ordinary policies change a resource's inputs. Each gets what the one before it returned. */
export async function remediate(pack: Pack, request: AnalyzeRequest): Promise<RemediateResponse> {
  const response = new RemediateResponse();
  let properties = request.getProperties();
  for (const policy of pack.policies) {
    if (!policy.remediateResource || pack.levelOf(policy) !== "remediate") continue;
    const { decodeForRemediation, encodeProperties } = loadSdk();
    const remediation = new Remediation()
      .setPolicypackname(pack.name)
      .setPolicypackversion(pack.version)
      .setPolicyname(policy.name)
      .setDescription(policy.description);
    const { notApplicable, unknown } = await invoke(pack, policy, async (common) => {
      const args = Object.assign(resourceOf(request, policy.decode), common, {
        props: decodeForRemediation(properties),
      });
      const result = await policy.remediateResource?.(args as ResourceValidationArgs);
      if (!result) return;
      properties = await encodeProperties(result);
      response.addRemediations(remediation.setProperties(properties));
    });
    if (notApplicable) response.addNotApplicable(notApplicable);
    if (unknown) response.addRemediations(remediation.setDiagnostic(unknown));
  }
  return response;
}
