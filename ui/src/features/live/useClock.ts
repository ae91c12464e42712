import { useEffect, useState } from "react";

const TICK_MS = 200;

/** The time since `started`, ticking while `running`. */
export function useElapsed(started: number, running: boolean): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!running) return;
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, [running]);
  return Math.max(now - started, 0);
}

/** State that starts again as null for each pass. */
export function usePerPass<T>(pass: number) {
  const state = useState<T | null>(null);
  const [owner, setOwner] = useState(pass);
  if (owner !== pass) {
    setOwner(pass);
    state[1](null);
  }
  return state;
}

/** A quick pass is slowed down to take this long, so that people can follow it. */
const SHORTEST_REPLAY_MS = 6000;

export interface Replay {
  /** The moment on show. Null is the end of the pass. */
  moment: number | null;
  playing: boolean;
  seek: (moment: number) => void;
  toggle: () => void;
}

export function useReplay(pass: number, length: number): Replay {
  const [moment, setMoment] = usePerPass<number>(pass);
  const [started, setStarted] = useState(false);
  const playing = started && moment !== null;
  useEffect(() => {
    if (!playing) return;
    const step = TICK_MS * Math.min(length / SHORTEST_REPLAY_MS, 1);
    const advance = (at: number | null) => (at === null || at + step >= length ? null : at + step);
    const timer = setInterval(() => setMoment(advance), TICK_MS);
    return () => clearInterval(timer);
  }, [playing, length, setMoment]);
  return {
    moment,
    playing,
    seek(to) {
      setStarted(false);
      setMoment(to < length ? to : null);
    },
    toggle() {
      setStarted(!playing);
      setMoment(moment ?? 0);
    },
  };
}

/** Follows `value` once it has held still, so that typing does not start a search for each key. */
export function useSettled<T>(value: T, ms = 250): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
