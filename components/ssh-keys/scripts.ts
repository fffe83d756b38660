import { readScript } from "../hosts/scripts";

const script = (...parts: string[]): string => parts.map((part) => readScript(`ssh-keys/${part}.sh`)).join("\n");

export const setKeysScript = (): string => script("read", "write", "other-ways", "set");
export const unsetKeysScript = (): string => script("read", "write", "unset");

/** Bash text to run as root with the variable ACCOUNT set. `parseSurvey` reads what it prints. */
export const surveyScript = (): string => script("read", "other-ways", "survey");

/** How an account can be entered over SSH. */
export interface Survey {
  accountExists: boolean;
  /** Every key file that sshd reads for the account, present or not. */
  files: string[];
  /** The key lines of all those files. */
  keys: string[];
  /** The sshd settings that allow a password. */
  passwordSettings: string[];
  /** Such as "TrustedUserCAKeys /etc/ssh/ca.pub". */
  otherWays: string[];
}

export function parseSurvey(output: string): Survey {
  const lines = output.split("\n");
  const details = (kind: string): string[] =>
    lines.filter((line) => line.startsWith(`${kind}\t`)).map((line) => line.slice(kind.length).trim());
  return {
    accountExists: details("account").length > 0,
    files: details("file"),
    keys: details("key"),
    passwordSettings: details("password"),
    otherWays: details("other"),
  };
}
