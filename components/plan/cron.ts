// A cron expression in UTC, as a systemd timer runs it.
import { CronExpressionParser } from "cron-parser";

/** The values that each field takes, lowest first. Sunday is 0. */
export interface Cron {
  minutes: number[];
  hours: number[];
  days: number[];
  months: number[];
  weekdays: number[];
}

export class CronError extends Error {}

const weekdayNames = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

const shorthands = new Map([
  ["hourly", "0 * * * *"],
  ["daily", "0 0 * * *"],
  ["weekly", "0 0 * * 0"],
  ["monthly", "0 0 1 * *"],
]);

const DAY_MINUTES = 24 * 60;

function readFields(words: string[]): Cron {
  try {
    const { minute, hour, dayOfMonth, month, dayOfWeek } = CronExpressionParser.parse(words.join(" ")).fields;
    const numbers = ({ values }: { values: unknown[] }): number[] => values.map(Number);
    const weekdays = [...new Set(numbers(dayOfWeek).map((day) => day % 7))].sort();
    return {
      minutes: numbers(minute),
      hours: numbers(hour),
      days: numbers(dayOfMonth),
      months: numbers(month),
      weekdays,
    };
  } catch (error) {
    throw new CronError(`${(error as Error).message}.`);
  }
}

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
  if (words.length !== 5) {
    throw new CronError('Give hourly, daily, weekly, monthly, or cron\'s five fields in UTC, such as "30 2 * * *".');
  }
  // The parser knows more than a timer does, and would pick H at random.
  if (!words.every((word) => /^([0-9*,/-]|[a-z]{3})+$/.test(word))) {
    throw new CronError("Write each field as *, a number, a name, a range or a step, with commas between.");
  }
  const cron = readFields(words);
  const { minutes, hours, days } = cron;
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
