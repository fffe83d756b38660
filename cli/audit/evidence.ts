import type { Reviewer } from "../blast-radius/analyse";
import type { Secret } from "../blast-radius/objects";
import type { ApiServer } from "./api-servers";
import type { Observed } from "./gap";
import type { HostEvidence } from "./hosts";
import type { KubeletSettings } from "./kubelets";
import type { Lists } from "./lists";
import type { Radius } from "./radius";

/** Whom the kubeconfig signs in as. */
export interface Caller {
  username: string;
  groups: string[];
}

/** All that the checks judge. */
export interface Evidence {
  caller: Observed<Caller>;
  lists: Lists;
  /** Puts questions to the API server's authorizers. */
  ask: Reviewer;
  apiServers: ApiServer[];
  kubelets: Map<string, Observed<KubeletSettings>>;
  kubeletTemplate?: KubeletSettings;
  bootstrapTokens: Observed<Secret[]>;
  /** The ids of the tokens that have signed `cluster-info`, which anyone may read. */
  signingTokens: string[];
  /** The ids of the keys that sign the API's clients. */
  caKeys: Observed<string[]>;
  /** Absent without an inventory. */
  hosts?: HostEvidence[];
  radius: Observed<Radius>;
}
