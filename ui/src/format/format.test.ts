import { expect, test } from "vitest";
import { ago, duration, plural } from ".";

test("a duration never rounds up into the next unit's range", () => {
  const shown = [0.44, 9.96, 999.6, 59_960, 119_700].map(duration);
  expect(shown).toEqual(["0.4 ms", "10 ms", "1.0 s", "1 min 0 s", "2 min 0 s"]);
});

test("times read as past or future", () => {
  const now = Date.parse("2030-01-10T12:00:00Z");
  expect(ago("2030-01-10T11:59:30Z", now)).toBe("just now");
  expect(ago("2030-01-10T11:00:30Z", now)).toBe("59 minutes ago");
  expect(ago("2030-01-22T12:00:00Z", now)).toBe("in 12 days");
});

test("only one is singular", () => {
  expect([0, 1, 1200].map((n) => plural(n, "call"))).toEqual(["0 calls", "1 call", "1,200 calls"]);
});
