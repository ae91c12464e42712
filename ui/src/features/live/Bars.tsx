import { X, Zap } from "lucide-react";
import { duration, plural } from "@/format";
import type { CallBucket, CallRow } from "@/generated/api";

import styles from "./Timeline.module.css";

/** From a moment to its place across the timeline, in per cent. */
type Place = (ms: number) => number;

const NARROWEST_BAR = 0.9;
const ROOM_FOR_A_NAME = 7;

interface CallBarsProps {
  calls: CallRow[];
  place: Place;
  now: number;
  blamed: ReadonlySet<number>;
  selected: number | null;
  onSelect: (call: number) => void;
}

export function CallBars({ calls, place, now, blamed, selected, onSelect }: CallBarsProps) {
  return calls.map((call, index) => {
    const ended = call.ended_ms ?? now;
    const left = Math.max(place(call.began_ms), 0);
    const width = Math.max(Math.min(place(ended), 100) - left, NARROWEST_BAR);
    const next = calls[index + 1];
    // Most calls are too quick to hold their name, so it goes in the gap that follows.
    const gap = (next ? place(next.began_ms) : 100) - left - width;
    const inside = width > gap;
    const faulted = call.faults.length > 0;
    const name = (
      <>
        {faulted ? <Zap /> : blamed.has(call.id) && <X />}
        {Math.max(width, gap) > ROOM_FOR_A_NAME && call.role !== "model" && (
          <span>{call.tool ?? call.route}</span>
        )}
      </>
    );
    return (
      <span
        key={call.id}
        className={styles.call}
        data-tone={faulted ? "warn" : blamed.has(call.id) ? "bad" : undefined}
        title={`${call.words.name}, ${duration(Math.max(ended - call.began_ms, 0))}`}
        onClick={() => onSelect(call.id)}
      >
        <span
          className={styles.bar}
          data-selected={call.id === selected}
          data-open={call.ended_ms === null}
          style={{ left: `${left}%`, width: `${width}%` }}
        >
          {inside && width > 2 && name}
        </span>
        {!inside && (
          <span className={styles.name} style={{ left: `${left + width}%`, maxWidth: `${gap}%` }}>
            {name}
          </span>
        )}
      </span>
    );
  });
}

export function BucketBars({
  buckets,
  width,
  place,
}: {
  buckets: CallBucket[];
  width: number;
  place: Place;
}) {
  const most = Math.max(...buckets.map((bucket) => bucket.calls));
  return buckets.map(({ slice, calls, faulted }) => (
    <span
      key={slice}
      className={styles.bucket}
      title={`${plural(calls, "call")}, ${faulted} faulted`}
      style={{
        left: `${place(slice * width)}%`,
        right: `${100 - place((slice + 1) * width)}%`,
        height: `${10 + (55 * calls) / most}%`,
      }}
    >
      {faulted > 0 && <span style={{ height: `${(100 * faulted) / calls}%` }} />}
    </span>
  ));
}
