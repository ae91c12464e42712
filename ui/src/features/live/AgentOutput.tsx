import { useEffect, useRef } from "react";
import { useCall } from "@/backend";
import { Loaded } from "@/components";
import styles from "./Live.module.css";

interface AgentOutputProps {
  run: string;
  pass: number;
  moment: number | null;
  follow: boolean;
}

const DRAWN_CHUNKS = 2000;

export function AgentOutput({ run, pass, moment, follow }: AgentOutputProps) {
  const output = useCall("get_output", { run, pass });
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (follow) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [follow, output.data?.length]);
  return (
    <div
      ref={box}
      className={styles.output}
      role="group"
      aria-label="The agent's output"
      tabIndex={0}
    >
      <Loaded query={output}>
        {(all) => {
          const chunks = all.filter((chunk) => moment === null || chunk.at_ms <= moment);
          if (chunks.length === 0) return <p className="muted">The agent has printed nothing.</p>;
          return (
            <pre>
              {chunks
                .slice(0, -DRAWN_CHUNKS)
                .map((chunk) => chunk.text)
                .join("")}
              {chunks.slice(-DRAWN_CHUNKS).map(({ stream, text }, index) => (
                <span key={index} className={stream === "stderr" ? styles.stderr : undefined}>
                  {text}
                </span>
              ))}
            </pre>
          );
        }}
      </Loaded>
    </div>
  );
}
