import { type PointerEvent, useState } from "react";
import { duration, plural } from "@/format";
import type { CallBuckets, CallRow, Note } from "@/generated/api";
import { CallBars, BucketBars } from "./Bars";
import { type Range, ticks } from "./range";
import styles from "./Timeline.module.css";

interface TimelineProps {
  lanes: string[];
  range: Range;
  /** Each call, or where there are too many to tell apart, counts of them. */
  marks: { calls: CallRow[] } | CallBuckets;
  /** How many there are. */
  calls: number;
  notes: Note[];
  /** The present, live or replayed. Null once the pass is over. */
  now: number | null;
  blamed: ReadonlySet<number>;
  selected: number | null;
  onSelect: (call: number) => void;
  onZoom: (range: Range) => void;
}

const SHORTEST_DRAG = 0.01;

/** A lane for each dependency. The table below holds the same calls for keyboards and readers. */
export function Timeline({
  lanes,
  range,
  marks,
  calls,
  notes,
  now,
  onZoom,
  ...picking
}: TimelineProps) {
  const [drag, setDrag] = useState<Range | null>(null);
  const width = range.to - range.from;
  const place = (ms: number) => (100 * (ms - range.from)) / width;
  const timeAt = (event: PointerEvent) => {
    const box = event.currentTarget.getBoundingClientRect();
    return range.from + (width * (event.clientX - box.left)) / box.width;
  };
  const dragged = drag &&
    Math.abs(drag.to - drag.from) > width * SHORTEST_DRAG && {
      from: Math.min(drag.from, drag.to),
      to: Math.max(drag.from, drag.to),
    };
  const endDrag = () => {
    if (dragged) onZoom(dragged);
    setDrag(null);
  };

  return (
    <div
      className={styles.timeline}
      role="img"
      aria-label={`A timeline of ${plural(calls, "call")}, from ${duration(range.from)} to ${duration(range.to)}`}
    >
      <div className={styles.names}>
        {lanes.map((lane) => (
          <code key={lane}>{lane}</code>
        ))}
        {notes.length > 0 && <span className="muted small">notes</span>}
      </div>
      <div
        className={styles.plot}
        onPointerDown={(event) => setDrag({ from: timeAt(event), to: timeAt(event) })}
        onPointerMove={(event) => drag && setDrag({ ...drag, to: timeAt(event) })}
        onPointerUp={endDrag}
        onPointerLeave={endDrag}
      >
        {ticks(range).map(({ at, label }) => (
          <span key={at} className={styles.tick} style={{ left: `${place(at)}%` }}>
            {place(at) < 94 && label}
          </span>
        ))}
        {lanes.map((lane) => (
          <div key={lane} className={styles.lane}>
            {"calls" in marks ? (
              <CallBars
                calls={marks.calls.filter((call) => call.dependency === lane)}
                place={place}
                now={now ?? range.to}
                {...picking}
              />
            ) : (
              <BucketBars
                width={marks.width_ms}
                buckets={marks.buckets.filter((bucket) => bucket.dependency === lane)}
                place={place}
              />
            )}
          </div>
        ))}
        {notes.length > 0 && (
          <div className={styles.lane}>
            {notes.map((note, index) => (
              <span
                key={index}
                className={styles.note}
                style={{ left: `${Math.min(place(note.at_ms ?? 0), 99)}%` }}
                title={`${note.by}: ${note.text}`}
              />
            ))}
          </div>
        )}
        {now !== null && <span className={styles.now} style={{ left: `${place(now)}%` }} />}
        {dragged && (
          <span
            className={styles.drag}
            style={{ left: `${place(dragged.from)}%`, right: `${100 - place(dragged.to)}%` }}
          />
        )}
      </div>
    </div>
  );
}
