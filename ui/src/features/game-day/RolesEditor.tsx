import { Plus, X } from "lucide-react";
import { Button, Card, Grid, Row, TextField } from "@/components";
import type { Watcher } from "@/generated/api";
import styles from "./GameDay.module.css";
import type { PlanPart } from "./PlanScreen";

export function RolesEditor({ plan, change }: PlanPart) {
  const { observers } = plan;
  const edit = (index: number, part: Partial<Watcher>) =>
    change({
      observers: observers.map((observer, at) =>
        at === index ? { ...observer, ...part } : observer,
      ),
    });
  return (
    <Card title="Roles">
      <Grid min={8}>
        <TextField
          label="Facilitator"
          required
          value={plan.facilitator}
          onChange={(facilitator) => change({ facilitator })}
        />
        <TextField
          label="Stop operator"
          required
          value={plan.stop_holder}
          onChange={(stop_holder) => change({ stop_holder })}
        />
        <TextField
          label="Scribe"
          value={plan.scribe ?? ""}
          onChange={(scribe) => change({ scribe })}
        />
      </Grid>
      {observers.map(({ name, watches }, index) => (
        <div key={index} className={styles.watcher}>
          <TextField
            label={`Observer ${index + 1}`}
            required
            value={name}
            onChange={(name) => edit(index, { name })}
          />
          <TextField
            label={`What observer ${index + 1} watches`}
            placeholder="the ledger"
            value={watches}
            onChange={(watches) => edit(index, { watches })}
          />
          <Button
            variant="quiet"
            aria-label={`Remove observer ${index + 1}`}
            onClick={() => change({ observers: observers.filter((_, at) => at !== index) })}
          >
            <X />
          </Button>
        </div>
      ))}
      <Row>
        <Button
          size="small"
          onClick={() => change({ observers: [...observers, { name: "", watches: "" }] })}
        >
          <Plus />
          Add an observer
        </Button>
      </Row>
    </Card>
  );
}
