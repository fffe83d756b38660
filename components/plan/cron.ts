// A cron expression in UTC, as a systemd timer runs it.

/** The values that each field takes, lowest first. Sunday is 0. */
export interface Cron {
  minutes: number[];
  hours: number[];
  days: number[];
  months: number[];
  weekdays: number[];
}

interface Field {
  title: string;
  first: number;
  last: number;
  /** From `first` on. */
  names?: string[];
}

export class CronError extends Error {}

const weekdayNames = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const monthNames = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const fields: Field[] = [
  { title: "minute", first: 0, last: 59 },
  { title: "hour", first: 0, last: 23 },
  { title: "day of the month", first: 1, last: 31 },
  { title: "month", first: 1, last: 12, names: monthNames },
  { title: "day of the week", first: 0, last: 7, names: weekdayNames },
];

const shorthands = new Map([
  ["hourly", "0 * * * *"],
  ["daily", "0 0 * * *"],
  ["weekly", "0 0 * * 0"],
  ["monthly", "0 0 1 * *"],
]);

const DAY_MINUTES = 24 * 60;

function valuesOf(part: string, { title, first, last, names = [] }: Field): number[] {
  const [whole, from, to, step] = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(part) ?? [];
  const read = (word: string): number => {
    const value = /^\d+$/.test(word) ? Number(word) : names.indexOf(word) + first;
    if (value >= first && value <= last) return value;
    throw new CronError(`${word} is no ${title}. Give ${first} to ${last}.`);
  };
  if (!whole) throw new CronError(`Write the ${title} as *, a number, a range or a step, with commas between.`);
  const start = from ? read(from) : first;
  const end = to === "sun" && start > 0 ? read("7") : to ? read(to) : from && !step ? start : last;
  const stride = Number(step ?? 1);
  if (end < start) throw new CronError(`The ${title} ${part} runs backwards. Write it as two ranges.`);
  if (stride < 1 || stride > last) throw new CronError(`The step of the ${title} must be 1 to ${last}.`);
  return Array.from({ length: Math.floor((end - start) / stride) + 1 }, (_, index) => start + index * stride);
}

const distinct = (values: number[]): number[] => [...new Set(values)].sort((a, b) => a - b);

/** The days on which it runs, counted through the 28 years after which the calendar repeats, and a few more. */
function runningDays({ days, months, weekdays }: Cron): number[] {
  return Array.from({ length: 33 * 366 }, (_, index) => index).filter((index) => {
    const date = new Date(Date.UTC(2000, 0, 1 + index));
    return (
      days.includes(date.getUTCDate()) && months.includes(date.getUTCMonth() + 1) && weekdays.includes(date.getUTCDay())
    );
  });
}

/** Throws a `CronError` that names the fault. */
export function parseCron(expression: string): Cron {
  const typed = expression.trim().toLowerCase();
  const words = (shorthands.get(typed.replace(/^@/, "")) ?? typed).split(/\s+/);
  if (words.length !== fields.length) {
    throw new CronError('Give hourly, daily, weekly, monthly, or cron\'s five fields in UTC, such as "30 2 * * *".');
  }
  const [minutes = [], hours = [], days = [], months = [], weekdays = []] = fields.map((field, index) =>
    distinct(words[index]!.split(",").flatMap((part) => valuesOf(part, field))),
  );
  const cron = { minutes, hours, days, months, weekdays: distinct(weekdays.map((day) => day % 7)) };
  // Some crons run on the days that match both, and some on those that match either.
  if (days.length < 31 && cron.weekdays.length < 7) {
    throw new CronError("Give days of the month or days of the week, and leave the other as *.");
  }
  if (minutes.length === 60 && hours.length < 24) {
    throw new CronError("That is every minute of those hours. Give the first field a number.");
  }
  if (runningDays(cron).length === 0) throw new CronError("That day never comes in those months.");
  return cron;
}

/** The value of a timer's `OnCalendar`. */
export function onCalendar({ minutes, hours, days, months, weekdays }: Cron): string {
  const listed = (values: number[], all: number): string => (values.length === all ? "*" : values.join(","));
  const onDays = weekdays.length < 7 ? `${weekdays.map((day) => weekdayNames[day]).join(",")} ` : "";
  return `${onDays}*-${listed(months, 12)}-${listed(days, 31)} ${listed(hours, 24)}:${listed(minutes, 60)}:00 UTC`;
}

/** The longest time between two runs. */
export function longestGapMinutes(cron: Cron): number {
  const widest = (values: number[]): number =>
    values.reduce((most, value, index) => Math.max(most, value - (values[index - 1] ?? value)), 0);
  const times = cron.hours.flatMap((hour) => cron.minutes.map((minute) => hour * 60 + minute));
  return Math.max(widest(times), widest(runningDays(cron)) * DAY_MINUTES - (times.at(-1)! - times[0]!));
}
