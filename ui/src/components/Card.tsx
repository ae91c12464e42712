import type { ReactNode } from "react";
import styles from "./Card.module.css";

export function Card({
  title,
  actions,
  children,
}: {
  title?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className={styles.card}>
      {(title || actions) && (
        <div className={styles.head}>
          {title && <h2>{title}</h2>}
          {actions && <div className={styles.actions}>{actions}</div>}
        </div>
      )}
      {children}
    </section>
  );
}

/** One figure, with what it counts. */
export function Stat({
  label,
  value,
  detail,
}: {
  label: string;
  value: ReactNode;
  detail?: ReactNode;
}) {
  return (
    <div className={`${styles.card} ${styles.stat}`}>
      <span className="muted small">{label}</span>
      <strong className={styles.value}>{value}</strong>
      {detail && <span className="muted small">{detail}</span>}
    </div>
  );
}

/** An empty screen or list, and what to do next. */
export function Empty({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className={styles.empty}>
      <h2>{title}</h2>
      <p className="muted">{children}</p>
      {action && <div className={styles.actions}>{action}</div>}
    </section>
  );
}
