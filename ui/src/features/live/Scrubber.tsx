import { Pause, Play } from "lucide-react";
import { Button } from "@/components";
import { duration } from "@/format";
import styles from "./Live.module.css";
import type { Replay } from "./useClock";

const STEPS = 200;

export function Scrubber({ replay, length }: { replay: Replay; length: number }) {
  const at = replay.moment ?? length;
  return (
    <div className={styles.scrubber}>
      <Button size="small" onClick={replay.toggle}>
        {replay.playing ? (
          <>
            <Pause />
            Pause
          </>
        ) : (
          <>
            <Play />
            Play
          </>
        )}
      </Button>
      <input
        type="range"
        aria-label="Moment of the replay"
        aria-valuetext={duration(at)}
        max={STEPS}
        value={length ? Math.round((STEPS * at) / length) : STEPS}
        onChange={(event) => replay.seek((event.target.valueAsNumber / STEPS) * length)}
      />
      <span className="number muted small">
        {duration(at)} of {duration(length)}
      </span>
    </div>
  );
}
