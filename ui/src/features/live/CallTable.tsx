import { useVirtualizer } from "@tanstack/react-virtual";
import { X, Zap } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { useCall } from "@/backend";
import { Badge } from "@/components";
import type { CallQuery, CallRow, CallRows } from "@/generated/api";

import styles from "./CallTable.module.css";
import { useCallsAt } from "./useCallPages";

interface CallTableProps {
  run: string;
  query: CallQuery;
  first: CallRows;
  /** Keeps the newest call in view, until the reader scrolls away. */
  follow: boolean;
  blamed: ReadonlySet<number>;
  selected: number | null;
  onSelect: (call: number) => void;
}

const COLUMNS = ["Time", "Call", "The tool did", "The agent got"];
const MOVES: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

/** Draws only the rows in view, so a run of any length scrolls alike. */
export function CallTable({
  run,
  query,
  first,
  follow,
  blamed,
  selected,
  onSelect,
}: CallTableProps) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  const [active, setActive] = useState(0);
  const rowHeight = Math.round(
    2.3 * parseFloat(getComputedStyle(document.documentElement).fontSize),
  );
  const rows = useVirtualizer({
    count: first.total,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    paddingStart: rowHeight,
    scrollPaddingStart: rowHeight,
    overscan: 8,
  });
  const shown = rows.getVirtualItems();
  const callAt = useCallsAt(
    run,
    query,
    shown.map((row) => row.index),
    first.calls,
  );
  const height = rows.scrollRect?.height;
  useEffect(() => rows.measure(), [rows, rowHeight]);
  useEffect(() => {
    if (follow && atEnd.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, [follow, first.total]);

  // A call that was picked elsewhere, as by a link, is brought into view.
  const earlier = useCall(
    "list_calls",
    { run, query: { ...query, before: selected ?? 0, limit: 0 } },
    { enabled: selected !== null },
  );
  const place = selected === null ? undefined : earlier.data?.total;
  useEffect(() => {
    if (place !== undefined) rows.scrollToIndex(place);
  }, [rows, place, height]);

  const onKeyDown = (event: KeyboardEvent) => {
    const move = MOVES[event.key];
    const call = callAt(active);
    if (move) {
      const next = Math.min(Math.max(active + move, 0), first.total - 1);
      setActive(next);
      rows.scrollToIndex(next);
    } else if (call && (event.key === "Enter" || event.key === " ")) onSelect(call.id);
    else return;
    event.preventDefault();
  };
  return (
    <div
      ref={scroller}
      className={styles.table}
      role="grid"
      aria-label="Calls"
      aria-rowcount={first.total + 1}
      aria-activedescendant={
        shown.some((row) => row.index === active) ? `${id}-${active}` : undefined
      }
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget: box }) =>
        (atEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < rowHeight * 1.5)
      }
    >
      <div role="rowgroup" className={styles.rows} style={{ height: rows.getTotalSize() }}>
        <div role="row" aria-rowindex={1} className={styles.head} style={{ height: rowHeight }}>
          {COLUMNS.map((column) => (
            <span key={column} role="columnheader">
              {column}
            </span>
          ))}
        </div>
        {shown.map(({ index, start }) => {
          const call = callAt(index);
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={call?.id === selected}
              data-active={index === active}
              data-blamed={call && blamed.has(call.id) && call.faults.length === 0}
              className={styles.row}
              style={{ top: start, height: rowHeight }}
              onClick={() => {
                setActive(index);
                if (call) onSelect(call.id);
              }}
            >
              {call ? (
                <Cells call={call} blamed={blamed.has(call.id)} />
              ) : (
                <span role="gridcell" className="muted">
                  …
                </span>
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function Cells({ call, blamed }: { call: CallRow; blamed: boolean }) {
  const { name, remark, did, got } = call.words;
  return (
    <>
      <span role="gridcell" className="number muted">
        {(call.began_ms / 1000).toFixed(2)} s
      </span>
      <span role="gridcell">
        {blamed && <X className={styles.blame} role="img" aria-label="It missed a check:" />}
        <code>{name}</code>
        {remark && <span className="muted small"> {remark}</span>}
      </span>
      <span role="gridcell">{did}</span>
      <span role="gridcell" className={call.got === "same" || call.duplicate ? "muted" : undefined}>
        {call.faults.length > 0 && !call.duplicate ? (
          <Badge tone="warn">
            <Zap role="img" aria-label="Fault:" />
            {got}
          </Badge>
        ) : (
          got
        )}
      </span>
    </>
  );
}
