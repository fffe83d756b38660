import type { Survey } from "../../../components/ssh-keys/scripts";
import { fail, given, pass, warn } from "../../verify/check";
import { keyFaults, surveyOf } from "../../verify/checks/ssh-keys";
import { type Check, type Finding, notChecked, onHosts } from "../check";
import type { Evidence } from "../evidence";
import { Gap } from "../gap";

const undeclared = new Gap(
  "the inventory does not say which keys any account should have",
  "Give authorizedKeys in the inventory, with [] for an account that no key should open.",
);

const onAccounts = (
  evidence: Evidence,
  judge: (survey: Survey, account: string, lines: string[]) => Finding | Finding[],
): Finding[] =>
  onHosts(evidence, (facts, { authorizedKeys }) => {
    const accounts = Object.entries(authorizedKeys);
    if (accounts.length === 0) return notChecked(undeclared);
    return accounts.flatMap(([account, lines]) => given(facts, () => judge(surveyOf(facts, account), account, lines)));
  });

export const sshKeyChecks: Check[] = [
  {
    id: "authorized-keys",
    guarantee: 4,
    title: "Accounts hold exactly their keys",
    severity: "high",
    fix: "Make the files match the inventory. If a tool was told to remove that key and did not, its removals cannot be trusted.",
    needsHosts: true,
    judge: (evidence) =>
      onAccounts(evidence, (survey, account, lines) => {
        if (!survey.accountExists) return lines.length === 0 ? pass() : fail(`there is no account ${account}`);
        const faults = keyFaults(survey, lines, "the inventory");
        return faults ? fail(`${account} ${faults}`) : pass();
      }),
  },
  {
    id: "other-logins",
    guarantee: 4,
    title: "Accounts have no other way in",
    severity: "medium",
    fix: "Turn that setting off in sshd_config, or taking the keys away does not close the account.",
    needsHosts: true,
    judge: (evidence) =>
      onAccounts(evidence, ({ accountExists, passwordSettings, otherWays }, account) => [
        pass(),
        ...(accountExists ? [...passwordSettings, ...otherWays] : []).map((way) =>
          warn(`sshd allows ${way} for ${account}`),
        ),
      ]),
  },
];
