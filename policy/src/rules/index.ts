import type { Rule } from "../core/rule";
import { nodeIdentityUnique } from "./certificates/sharing";
import { certificateLifetime, strongKeys } from "./certificates/strength";
import { noMastersCertificate, nodeCertificateSubject } from "./certificates/subjects";
import { noClusterKeysInBootData } from "./joins/boot-data";
import { joinCredentialsRemoved } from "./joins/clean-up";
import { bootstrapTokenExpires, joinVerifiesCa } from "./joins/tokens";
import { rbacLikelyOwnerRights, rbacOwnerRights } from "./rbac/owners";
import * as privileges from "./rbac/privileges";
import * as settings from "./settings/rules";
import { noPrivateKeyInCommand, sshHostKeyPinned, sshNoPasswordLogin } from "./ssh/logins";
import { sshNotOpenToWorld } from "./ssh/open-port";
import { inputWithinLimits, scriptVisible } from "./visibility";

export const rules: readonly Rule[] = [
  nodeCertificateSubject,
  nodeIdentityUnique,
  noMastersCertificate,
  strongKeys,
  certificateLifetime,
  joinCredentialsRemoved,
  joinVerifiesCa,
  bootstrapTokenExpires,
  noClusterKeysInBootData,
  rbacOwnerRights,
  rbacLikelyOwnerRights,
  privileges.rbacNoBroadAccess,
  privileges.rbacNoClusterAdminAccount,
  privileges.rbacNoFullWildcard,
  privileges.rbacNoEscalation,
  privileges.rbacNoNodesProxy,
  settings.noAnonymousAccess,
  settings.noAlwaysAllow,
  settings.noKubeletReadOnlyPort,
  settings.nodeAuthorizerOn,
  settings.nodeRestrictionOn,
  sshNotOpenToWorld,
  sshNoPasswordLogin,
  sshHostKeyPinned,
  noPrivateKeyInCommand,
  scriptVisible,
  inputWithinLimits,
];
