import { type ReactNode, useEffect, useRef } from "react";
import styles from "./Page.module.css";

interface PageProps {
  title: string;
  /** One sentence on where things stand. */
  lead?: ReactNode;
  /** Above the title: a way back, or the stages of a run. */
  above?: ReactNode;
  actions?: ReactNode;
  /** Takes the window's whole height. */
  fill?: boolean;
  children?: ReactNode;
}

export function Page({ title, lead, above, actions, fill, children }: PageProps) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Drillbook`;
  }, [title]);
  // A screen reader announces the new screen, and Tab goes on from its top.
  useEffect(() => {
    heading.current?.closest("main")?.scrollTo(0, 0);
    heading.current?.focus({ preventScroll: true });
  }, []);
  return (
    <div className={styles.page} data-fill={fill}>
      {above}
      <header className={styles.header}>
        <div className={styles.words}>
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {actions && <div className={styles.actions}>{actions}</div>}
      </header>
      {children}
    </div>
  );
}
