import { X } from "lucide-react";
import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { Button, Checkbox, ErrorNotice, Row, TextField } from "@/components";
import type { ChecklistView, Observer } from "@/generated/api";
import { StepCard } from "./StepCard";
import styles from "./StepCard.module.css";
import { nextStep, refusalsOf } from "./steps";

export function ObserversStep({ checklist }: { checklist: ChecklistView }) {
  const { observers } = checklist.report;
  const passed = refusalsOf(checklist, "observers").length === 0;
  const present = observers.filter((observer) => observer.checked_in).length;
  const rest = present < observers.length ? " Check in each one who is really watching." : "";
  return (
    <StepCard
      checklist={checklist}
      step="observers"
      summary={passed && `${present} of ${observers.length} checked in.${rest}`}
    >
      {/* A game day brings its own observers. */}
      {!checklist.game_day && <ObserverList checklist={checklist} />}
    </StepCard>
  );
}

function ObserverList({ checklist }: { checklist: ChecklistView }) {
  const { observers } = checklist.report;
  const [name, setName] = useState("");
  const save = useAction("set_observers");
  const set = (observers: Observer[]) => save.mutate({ checklist: checklist.id, observers });
  const lastRun = useCall("search_runs", { limit: 1 }, { enabled: observers.length === 0 })
    .data?.[0];
  const lastTime = lastRun?.local ? (lastRun.checklist?.observers ?? []) : [];
  return (
    <>
      {observers.length > 0 && (
        <Row>
          {observers.map((observer) => (
            <span key={observer.name} className={styles.observer}>
              <Checkbox
                label={`${observer.name} is watching`}
                checked={observer.checked_in}
                onChange={(checked_in) =>
                  set(
                    observers.map((other) =>
                      other === observer ? { ...other, checked_in } : other,
                    ),
                  )
                }
              />
              <Button
                variant="quiet"
                size="small"
                aria-label={`Remove ${observer.name}`}
                onClick={() => set(observers.filter((other) => other !== observer))}
              >
                <X />
              </Button>
            </span>
          ))}
        </Row>
      )}
      <form
        className={styles.entry}
        onSubmit={(event) => {
          event.preventDefault();
          set([...observers, { name, checked_in: false }]);
          setName("");
        }}
      >
        <TextField
          label="Observer's name"
          hideLabel
          required
          placeholder="An observer's name or role"
          value={name}
          onChange={setName}
        />
        <Button type="submit" variant={nextStep(checklist) === "observers" ? "primary" : "plain"}>
          Add observer
        </Button>
        {observers.length === 0 && lastTime.length > 0 && (
          <Button
            onClick={() => set(lastTime.map((observer) => ({ ...observer, checked_in: false })))}
          >
            Same as last time
          </Button>
        )}
      </form>
      <ErrorNotice error={save.error} />
    </>
  );
}
