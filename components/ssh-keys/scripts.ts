import { createHash } from "node:crypto";
import { joinScripts } from "../hosts/scripts";

/** Bash text to run as root with the variable ACCOUNT set. `parseSurvey` reads what it prints. */
export const surveyScript = (): string => joinScripts("ssh-keys", ["read", "other-ways", "survey"]);

/** How an account can be entered over SSH. */
export interface Survey {
  accountExists: boolean;
  /** Every key file that sshd reads for the account, present or not. */
  files: string[];
  /** The `lineDigest` of each key line in those files. A transport may return too little output for the lines. */
  keyDigests: string[];
  /** The sshd settings that allow a password. */
  passwordSettings: string[];
  /** Such as "TrustedUserCAKeys /etc/ssh/ca.pub". */
  otherWays: string[];
}

export const lineDigest = (line: string): string => createHash("sha256").update(line).digest("hex").slice(0, 16);

export function parseSurvey(output: string): Survey {
  const lines = output.split("\n");
  const details = (kind: string): string[] =>
    lines.filter((line) => line.startsWith(`${kind}\t`)).map((line) => line.slice(kind.length).trim());
  return {
    accountExists: details("account").length > 0,
    files: details("file"),
    keyDigests: details("key"),
    passwordSettings: details("password"),
    otherWays: details("other"),
  };
}
