import type { ReactNode } from "react";
import styles from "./Layout.module.css";

interface Spaced {
  /** A step of the spacing scale. */
  gap?: 1 | 2 | 3 | 4 | 5;
  children: ReactNode;
}

export function Stack({ gap = 4, children }: Spaced) {
  return (
    <div className={styles.stack} style={{ gap: `var(--space-${gap})` }}>
      {children}
    </div>
  );
}

export function Row({
  gap = 2,
  justify,
  children,
}: Spaced & { justify?: "space-between" | "end" }) {
  return (
    <div
      className={styles.row}
      style={{
        gap: `var(--space-${gap})`,
        justifyContent: justify && (justify === "end" ? "flex-end" : justify),
      }}
    >
      {children}
    </div>
  );
}

/** Equal columns, as many as fit at `min` rem each. */
export function Grid({ min = 14, children }: { min?: number; children: ReactNode }) {
  const gridTemplateColumns = `repeat(auto-fit, minmax(min(${min}rem, 100%), 1fr))`;
  return (
    <div className={styles.grid} style={{ gridTemplateColumns }}>
      {children}
    </div>
  );
}

/** A wide column beside a narrow one. */
export function Columns({ side, children }: { side: ReactNode; children: ReactNode }) {
  return (
    <div className={styles.columns}>
      <Stack>{children}</Stack>
      <Stack>{side}</Stack>
    </div>
  );
}
