/** A formatter takes milliseconds to make, so each is made once, and only if it is needed. */
function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

const dates = (options: Intl.DateTimeFormatOptions) =>
  once(() => new Intl.DateTimeFormat("en-GB", options));

const relative = once(() => new Intl.RelativeTimeFormat("en", { numeric: "auto" }));
const lists = once(() => new Intl.ListFormat("en-GB"));
const localDates = dates({ dateStyle: "medium" });
const zonelessDates = dates({ dateStyle: "medium", timeZone: "UTC" });
const shortDates = dates({ day: "numeric", month: "short" });
const localTimes = dates({ dateStyle: "medium", timeStyle: "short" });

/** A whole number. Every first screen has one, and none should wait for Intl to load its data. */
export function count(number: number): string {
  return String(number).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** `plural(2, "trial")` is "2 trials". */
export function plural(number: number, one: string, many = `${one}s`): string {
  return `${count(number)} ${number === 1 ? one : many}`;
}

/** "a, b and c". */
export function together(words: string[]): string {
  return lists().format(words);
}

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

/** A length of time in the unit that suits it. */
export function duration(ms: number): string {
  if (ms < 9.95) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function date(at: string): string {
  return localDates().format(new Date(at));
}

/** A day with no time, which must read the same in every zone. */
export function day(iso: string): string {
  return zonelessDates().format(new Date(iso));
}

export function dayAndMonth(at: string): string {
  return shortDates().format(new Date(at));
}

export function dateTime(at: string): string {
  return localTimes().format(new Date(at));
}

/** "3 minutes ago" or "in 12 days". */
export function ago(at: string, now = Date.now()): string {
  const minutes = (Date.parse(at) - now) / 60_000;
  if (Math.abs(minutes) < 1) return "just now";
  if (Math.abs(minutes) < 60) return relative().format(Math.trunc(minutes), "minute");
  if (Math.abs(minutes) < 24 * 60) return relative().format(Math.trunc(minutes / 60), "hour");
  return relative().format(Math.round(minutes / (24 * 60)), "day");
}

/** `abort_test` becomes "Stop test". */
export function label(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replace(/[_-]/g, " ");
}
