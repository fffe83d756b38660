import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { toMarkdown } from "../../cli/report/markdown";
import type { Report } from "../../cli/report/report";
import { code, codeBlock, prose } from "../../cli/report/text";
import { withoutSecrets } from "../../cli/report/throwaway";
import { redact } from "../../components/plan/redact";
import { sshKeyPair } from "../support/ssh-key-pair";

const parser = new MarkdownIt({ html: true, linkify: true });
const fragments = [
  "`",
  "```",
  "\n",
  "\r\n",
  " ",
  "\\",
  "*a*",
  "__a__",
  "~~a~~",
  "|",
  "# ",
  "&amp;",
  "<b>",
  "<!--",
  "$a$",
];
const links = ["[a](b)", "![a](b)", "https://example.com", "www.example.com", "a@example.com", "@team", "#1", ":tada:"];
const typed = fc.array(fc.constantFrom(...fragments, ...links)).map((parts) => `a${parts.join("")}z`);
const oneLine = (text: string) => text.replace(/\s+/g, " ");
const inline = (markdown: string) => parser.parseInline(markdown, {})[0].children!;
const holds = (property: (text: string) => void) => fc.assert(fc.property(typed, property), { seed: 4, numRuns: 300 });

describe("users' text stays text", () => {
  test("in a name", () =>
    holds((text) => expect(inline(code(text))).toMatchObject([{ type: "code_inline", content: oneLine(text) }])));

  test("in an error", () =>
    holds((text) =>
      expect(parser.parse(codeBlock(text), {})).toMatchObject([
        { type: "fence", content: `${text.replaceAll("\r", "")}\n` },
      ]),
    ));

  test("in a sentence, where it also mentions nobody", () =>
    holds((text) => {
      const tokens = inline(prose(text));
      expect(tokens.map(({ type }) => type)).toEqual(["text"]);
      expect(tokens[0].content.replaceAll("\u2060", "")).toBe(oneLine(text));
      expect(tokens[0].content).not.toMatch(/@team|#1|:tada:|www\./);
    }));
});

test("a huge report fits in a comment and counts what it leaves out", () => {
  const many = <T>(item: T) => Array<T>(5000).fill(item);
  const report: Report = {
    throwaway: false,
    passed: false,
    errors: many("é".repeat(9000)),
    warnings: many("w".repeat(300)),
    changes: {
      consequences: many("a loss"),
      destructive: many("a change"),
      settings: many("a key"),
      other: many("a change"),
    },
    findings: many({ rule: "a-rule", mandatory: true, message: "@".repeat(5000) }),
  };
  const text = toMarkdown(report);
  expect(text.length).toBeLessThan(64_000);
  expect(text.match(/^\d+ more are not shown\.$/gm)).toHaveLength(7);
});

describe("errors", () => {
  const { privateKey } = sshKeyPair();
  test.each([
    ["a key", privateKey],
    ["a key in JSON", JSON.stringify(privateKey)],
    ["a key cut short", privateKey.slice(0, 60)],
    ["a key in base64", Buffer.from(privateKey).toString("base64")],
    ["a bootstrap token", "abcdef.0123456789abcdef"],
    ["a password in a URL", "http://me:sesame@proxy:3128"],
  ])("lose %s", (_, secret) =>
    expect(redact(`got ${secret}`)).toMatch(/^got ("|http:\/\/)?\[secret\](\\n"|\n|@proxy:3128)?$/),
  );

  test("keep names, paths and addresses", () => {
    const text =
      "urn:pulumi:a::b::tls:index/privateKey:PrivateKey::w1 /home/me/cluster/dist/components/plan/ledger2.js:7 10.0.0.1";
    expect(redact(text)).toBe(text);
  });
});

test("a throwaway stack's config keeps plain values and makes up the encrypted ones", () => {
  const secret = { secure: "v1:cipher:text" };
  const { config, secrets } = withoutSecrets(
    { "mine:ssh": { user: "ops", privateKey: secret }, "mine:httpProxy": { url: secret }, "other:list": [1, secret] },
    "mine",
  );
  expect(config).toEqual({
    "mine:ssh": { user: "ops", privateKey: expect.stringContaining("BEGIN PRIVATE KEY") },
    "mine:httpProxy": { url: "https://made-up.invalid" },
    "other:list": [1, "made-up"],
    "mine:allowSshLockout": true,
  });
  expect([...secrets.keys()]).toEqual(["mine:ssh.privateKey", "mine:httpProxy.url", "other:list[1]"]);
});
