export const ROUNDS = Number(process.env.ROUNDS ?? 5);

export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(Math.floor(share * sorted.length), sorted.length - 1)] ?? NaN;
}

/** Prints both figures and their ratio, as a row of a Markdown table. */
export function report(what: string, unit: string, ours: number[], peer: number[], share = 0.5) {
  const [a, b] = [quantile(ours, share), quantile(peer, share)];
  console.log(
    `| ${what} | ${a.toFixed(0)} ${unit} | ${b.toFixed(0)} ${unit} | ${(a / b).toFixed(2)}× |`,
  );
}
