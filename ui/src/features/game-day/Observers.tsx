import { QrCode } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/backend";
import { Badge, Button, Card, ErrorNotice, List, Row } from "@/components";
import type { GameDayView, ObserverStatus } from "@/generated/api";
import styles from "./GameDay.module.css";
import { LinkDialog } from "./LinkDialog";
import { ServeDialog } from "./ServeDialog";
import { isOver, useStep } from "./useDay";

/** Who is watching, and the server that lets them do so from their own browser. */
export function Observers({ day }: { day: GameDayView }) {
  const [serving, setServing] = useState(false);
  const [linkOf, setLinkOf] = useState<string>();
  const step = useStep(day.id);
  const turnOff = useAction("stop_serving_observers");
  const open = day.trusted && !isOver(day);
  const shown = day.observers.find((observer) => observer.name === linkOf);
  return (
    <Card title="Observers">
      <List>
        {day.observers.map((observer) => {
          const { name, watches, present } = observer;
          return (
            <li key={name} className={styles.item}>
              <div className={styles.line}>
                <div>
                  {name}
                  {watches && <div className="muted small">Watches {watches}</div>}
                </div>
                {open ? (
                  <PresenceBadge observer={observer} />
                ) : (
                  <Badge>{name in day.check_ins ? "Checked in" : "Not checked in"}</Badge>
                )}
              </div>
              <Row>
                {open && day.stage !== "planned" && present !== "link" && (
                  <Button
                    size="small"
                    aria-label={`${present ? "Check out" : "Check in"} ${name}`}
                    onClick={() => step.take({ kind: present ? "check_out" : "check_in", name })}
                  >
                    {present ? "Check out" : "Check in"}
                  </Button>
                )}
                {day.server && (
                  <Button
                    size="small"
                    aria-label={`Link for ${name}`}
                    onClick={() => setLinkOf(name)}
                  >
                    <QrCode />
                    Link
                  </Button>
                )}
              </Row>
            </li>
          );
        })}
      </List>
      <ErrorNotice error={step.error ?? turnOff.error} />
      {open && (
        <div className={styles.line}>
          <span className="muted small">
            {day.server ? `Serving at ${day.server.url}` : "The observer server is off."}
          </span>
          {day.server ? (
            <Button
              size="small"
              busy={turnOff.isPending}
              onClick={() => turnOff.mutate({ day: day.id })}
            >
              Turn off
            </Button>
          ) : (
            <Button size="small" onClick={() => setServing(true)}>
              Give out links
            </Button>
          )}
        </div>
      )}
      {serving && <ServeDialog day={day.id} onClose={() => setServing(false)} />}
      {shown && <LinkDialog day={day} observer={shown} onClose={() => setLinkOf(undefined)} />}
    </Card>
  );
}

export function PresenceBadge({ observer, named }: { observer: ObserverStatus; named?: boolean }) {
  const { name, present, lost } = observer;
  const absent = lost ? "Connection lost" : "Not checked in";
  const words = present ? { room: "In the room", link: "Watching" }[present] : absent;
  return (
    <Badge tone={present ? "good" : lost ? "bad" : "neutral"}>
      {named ? `${name}: ${words.toLowerCase()}` : words}
    </Badge>
  );
}
