import { CircleCheck, Info, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";
import styles from "./Notice.module.css";
import { Sentence } from "./Sentence";

const ICONS = {
  neutral: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: OctagonAlert,
};

interface NoticeProps {
  tone?: Tone;
  title?: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone = "accent", title, action, children }: NoticeProps) {
  const Icon = ICONS[tone];
  return (
    <div className={styles.notice} data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      <div className={styles.message}>
        <Icon />
        <div className={styles.words}>
          {title && <strong>{title}</strong>}
          {children && <div>{children}</div>}
        </div>
      </div>
      {action}
    </div>
  );
}

/** The engine's own words for a failure, or nothing. */
export function ErrorNotice({ error }: { error: { message: string } | null | undefined }) {
  if (!error) return null;
  // A message of several lines points at a place in a file, and needs its columns kept.
  const { message } = error;
  return (
    <Notice tone="bad">
      {message.includes("\n") ? <pre>{message}</pre> : <Sentence>{message}</Sentence>}
    </Notice>
  );
}
