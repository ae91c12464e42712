/** The part of a pass that the timeline shows, in milliseconds from its start. */
export interface Range {
  from: number;
  to: number;
}

const NARROWEST_MS = 1;

/** Slides a range back inside the pass. Null stands for the whole pass. */
export function within(range: Range, length: number): Range | null {
  const width = Math.max(range.to - range.from, NARROWEST_MS);
  if (width >= length) return null;
  const from = Math.min(Math.max(range.from, 0), length - width);
  return { from, to: from + width };
}

/** Scales a range, keeping the moment `around` where it is on screen. */
export function zoom({ from, to }: Range, factor: number, around = (from + to) / 2): Range {
  return { from: around - (around - from) * factor, to: around + (to - around) * factor };
}

export function pan({ from, to }: Range, share: number): Range {
  const by = (to - from) * share;
  return { from: from + by, to: to + by };
}

/** The smallest of 1, 2, 5, 10, 20… that is at least `value`. */
export function roundStep(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 5].find((factor) => factor * power >= value) ?? 10) * power;
}

/** Room for a pass of this length. It grows in steps, so that a live timeline holds still. */
export function roomFor(length: number, live: boolean): number {
  if (!live) return Math.max(length * 1.04, NARROWEST_MS);
  return 4000 * 2 ** Math.max(0, Math.ceil(Math.log2(length / 3800)));
}

export function ticks({ from, to }: Range): { at: number; label: string }[] {
  const step = roundStep((to - from) / 9);
  const [unit, name] = to >= 1000 ? [1000, "s"] : [1, "ms"];
  const digits = Math.max(0, -Math.floor(Math.log10(step / unit) + 1e-9));
  const marks = [];
  for (let n = Math.ceil(from / step); n * step <= to; n++) {
    marks.push({ at: n * step, label: `${((n * step) / unit).toFixed(digits)} ${name}` });
  }
  return marks;
}
