// Names, comments and messages come from the pull request. Nothing in them may become markup, a link or a mention.

const listLimit = 20;

const shorten = (text: string, limit: number): string => (text.length > limit ? `${text.slice(0, limit)}…` : text);
const oneLine = (text: string): string => text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim();

export const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** More backticks than the text has in a row. */
function fence(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

export function code(text: string): string {
  const content = shorten(oneLine(text), 200) || '""';
  const ticks = fence(content, 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `${ticks}${content}${ticks}`;
}

export function codeBlock(text: string): string {
  const content = shorten(text, 4000);
  return `${fence(content, 3)}text\n${content}\n${fence(content, 3)}`;
}

/** For sentences. GitHub finds mentions, links and emoji even in escaped text, so a word joiner breaks those up. */
export function prose(text: string): string {
  return shorten(oneLine(text), 1000)
    .replace(/[\\`*_[\]<>&~|$!]/g, "\\$&")
    .replace(/[@#:](?=\S)|www(?=\.)|GH(?=-)/gi, "$&&#8288;");
}

/** A template whose own text is Markdown, and whose values, or lists of values, become code spans. */
export function markdown(parts: TemplateStringsArray, ...values: (string | string[])[]): string {
  const spans = values.map((value) => {
    const items = [value].flat();
    const more = items.length > listLimit ? ` and ${items.length - listLimit} more` : "";
    return items.slice(0, listLimit).map(code).join(", ") + more;
  });
  return String.raw({ raw: parts }, ...spans);
}
