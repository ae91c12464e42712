import { useAction } from "@/backend";
import { Button, Dialog, ErrorNotice, Notice, Row } from "@/components";
import type { GameDayView, ObserverStatus } from "@/generated/api";
import { CopyButton } from "./CopyButton";
import styles from "./GameDay.module.css";

interface LinkDialogProps {
  day: GameDayView;
  observer: ObserverStatus;
  onClose: () => void;
}

export function LinkDialog({ day, observer: { name, link }, onClose }: LinkDialogProps) {
  const set = useAction("set_observer_link");
  const fingerprint = day.server?.fingerprint;
  return (
    <Dialog title={`Link for ${name}`} onClose={onClose}>
      {link ? (
        <>
          <Qr rows={link.qr} />
          <code className={styles.link}>{link.url}</code>
          <p className="muted">Whoever has this link acts as {name}, and can pull the stop.</p>
        </>
      ) : (
        <Notice tone="neutral">{name} has no link.</Notice>
      )}
      {link && fingerprint && (
        <p className="muted small">
          The browser will warn about the certificate. Its SHA-256 fingerprint should be{" "}
          <code className={styles.link}>{fingerprint}</code>
        </p>
      )}
      <ErrorNotice error={set.error} />
      <Row justify="end">
        {link && (
          <Button size="small" onClick={() => set.mutate({ day: day.id, name, issue: false })}>
            Revoke
          </Button>
        )}
        <Button size="small" onClick={() => set.mutate({ day: day.id, name, issue: true })}>
          Make a new link
        </Button>
        {link && <CopyButton what="the link" text={link.url} />}
      </Row>
    </Dialog>
  );
}

const QUIET_ZONE = 4;

/** Dark on white in either theme, as scanners expect. */
function Qr({ rows }: { rows: string[] }) {
  const side = rows.length + 2 * QUIET_ZONE;
  const modules = rows.flatMap((row, y) =>
    [...row].map((module, x) => (module === "#" ? `M${x} ${y}h1v1h-1z` : "")),
  );
  return (
    <svg
      className={styles.qr}
      viewBox={`${-QUIET_ZONE} ${-QUIET_ZONE} ${side} ${side}`}
      shapeRendering="crispEdges"
      role="img"
      aria-label="The link as a QR code"
    >
      <path d={modules.join("")} />
    </svg>
  );
}
