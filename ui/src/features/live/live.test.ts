import { expect, test } from "vitest";

import { indent } from "./calls";
import { roomFor, ticks, within, zoom } from "./range";

test("indenting keeps every value as it was sent", () => {
  expect(
    indent('{"id":12345678901234567890, "sum":80.00,"note":"a, \\"b\\": {c}","tags":[]}'),
  ).toBe(
    '{\n  "id": 12345678901234567890,\n  "sum": 80.00,\n  "note": "a, \\"b\\": {c}",\n  "tags": []\n}',
  );
  expect(indent('{"cut": "of')).toBe('{"cut": "of');
});

test("zooming keeps its anchor, and stays inside the pass", () => {
  expect(zoom({ from: 0, to: 1000 }, 0.5, 200)).toEqual({ from: 100, to: 600 });
  expect(within({ from: 900, to: 1200 }, 1000)).toEqual({ from: 700, to: 1000 });
  expect(within({ from: -100, to: 1200 }, 1000)).toBeNull();
  expect(within({ from: 5, to: 5 }, 1000)).toEqual({ from: 5, to: 6 });
});

test("ticks stay few and distinct at any zoom", () => {
  for (const width of [1, 7, 130, 999, 8200, 900_000]) {
    const labels = ticks({ from: 61_000, to: 61_000 + width }).map((tick) => tick.label);
    expect(new Set(labels).size).toBe(labels.length);
    expect(labels.length).toBeGreaterThan(2);
    expect(labels.length).toBeLessThan(11);
  }
});

test("a live timeline always has room for the present", () => {
  for (const ms of [0, 3799, 3801, 60_000]) expect(roomFor(ms, true)).toBeGreaterThan(ms);
});
