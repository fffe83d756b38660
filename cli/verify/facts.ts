/** Thrown where a check needs something that no probe could observe. The check is then reported as not run. */
export class NotObserved extends Error {}

/** The outcome of an HTTP call. The status is 0 when nothing answered. */
export interface Answer {
  status: number;
  message: string;
}

/** A list of any length, cut to its first few items on the host. */
export interface Sample {
  count: number;
  text: string;
}

/** What one run of probes printed: lines of tab-separated fields, of which the first is the fact's name. */
export class Facts {
  private constructor(private readonly lines: string[][]) {}

  /** A fact that was cut off must not read as "nothing found", so output without both of its ends is refused. */
  static parse(output: string): Facts {
    const lines = output.split(/\r?\n/);
    const [begin, end] = [lines.indexOf("begin"), lines.lastIndexOf("end")];
    if (begin < 0 || end < begin) throw new NotObserved("the probes' output is incomplete");
    return new Facts(lines.slice(begin + 1, end).map((line) => line.split("\t")));
  }

  all(name: string): string[][] {
    return this.lines.filter(([first]) => first === name).map((fields) => fields.slice(1));
  }

  has(name: string): boolean {
    return this.all(name).length > 0;
  }

  fields(name: string): string[] {
    const [fields] = this.all(name);
    if (!fields) throw new NotObserved(`the probe for ${name} gave no result`);
    return fields;
  }

  answer(name: string): Answer {
    const [status, message = ""] = this.fields(name);
    return { status: Number(status), message };
  }

  sample(name: string): Sample {
    const [total, ...items] = this.fields(name);
    if (!/^\d+$/.test(total ?? "")) throw new NotObserved(`the probe for ${name} gave no count`);
    return sampleOf(items, Number(total));
  }
}

export function sampleOf(items: string[], count: number = items.length): Sample {
  const shown = items.slice(0, 4);
  return { count, text: shown.join(", ") + (count > shown.length ? ` and ${count - shown.length} more` : "") };
}

export const succeeded = ({ status }: Answer): boolean => status >= 200 && status < 300;

export const describe = ({ status, message }: Answer): string =>
  status === 0 ? "no answer" : `HTTP ${status}${message && `, ${message}`}`;
