const whole = new Intl.NumberFormat("en");
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export function count(number: number): string {
  return whole.format(number);
}

/** `plural(2, "trial")` is "2 trials". */
export function plural(number: number, one: string, many = `${one}s`): string {
  return `${count(number)} ${number === 1 ? one : many}`;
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
  return new Date(at).toLocaleDateString("en-GB", { dateStyle: "medium" });
}

export function dateTime(at: string): string {
  return new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

/** "3 minutes ago" or "in 12 days". */
export function ago(at: string, now = Date.now()): string {
  const minutes = (Date.parse(at) - now) / 60_000;
  if (Math.abs(minutes) < 1) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), "minute");
  if (Math.abs(minutes) < 24 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return relative.format(Math.round(minutes / (24 * 60)), "day");
}

/** `abort_test` becomes "Abort test". */
export function label(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replace(/[_-]/g, " ");
}
