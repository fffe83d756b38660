import type { Rule } from "../core/rule";
import { nodeIdentityUnique } from "./certificates/sharing";
import { certificateLifetime, strongKeys } from "./certificates/strength";
import { noMastersCertificate, nodeCertificateSubject } from "./certificates/subjects";
import { noClusterKeysInBootData } from "./joins/boot-data";
import { joinCredentialsRemoved } from "./joins/clean-up";
import { joinTokenUnguessable } from "./joins/guessable";
import { k3sJoinToken } from "./joins/k3s-tokens";
import { clusterKeysStayPrivate } from "./joins/leaks";
import { bootstrapTokenExpires, joinVerifiesCa } from "./joins/tokens";
import { managedNoStandingAdmin, managedNodeIdentity, managedRbacOnly } from "./managed/clusters";
import { manifestsVisible } from "./manifests";
import { workloadTokenContained } from "./rbac/containment";
import { rbacLikelyOwnerRights, rbacOwnerRights } from "./rbac/owners";
import * as privileges from "./rbac/privileges";
import * as settings from "./settings/rules";
import { sshKeysRemovable } from "./ssh/cloud-keys";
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
  joinTokenUnguessable,
  k3sJoinToken,
  noClusterKeysInBootData,
  clusterKeysStayPrivate,
  rbacOwnerRights,
  rbacLikelyOwnerRights,
  privileges.rbacNoBroadAccess,
  privileges.rbacNoClusterAdminAccount,
  privileges.rbacNoFullWildcard,
  privileges.rbacNoEscalation,
  privileges.rbacNoNodesProxy,
  workloadTokenContained,
  settings.noAnonymousAccess,
  settings.noAlwaysAllow,
  settings.noKubeletReadOnlyPort,
  settings.nodeAuthorizerOn,
  settings.nodeRestrictionOn,
  managedNodeIdentity,
  managedNoStandingAdmin,
  managedRbacOnly,
  sshNotOpenToWorld,
  sshNoPasswordLogin,
  sshKeysRemovable,
  sshHostKeyPinned,
  noPrivateKeyInCommand,
  scriptVisible,
  manifestsVisible,
  inputWithinLimits,
];
