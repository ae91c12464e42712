import { Card, List, Notice } from "@/components";
import { plural, together } from "@/format";
import type { SitePlan } from "@/generated/api";
import styles from "./Share.module.css";

/** What people wrote, to be read before it goes out. */
export function Disclosure({ plan }: { plan: SitePlan }) {
  return (
    <Card
      title="This free text goes out"
      actions={<span className="muted small">{plural(plan.free_text.length, "text")}</span>}
    >
      <p className="muted">
        Read it first: Drillbook can withhold only the names that the record knows.
        {plan.withheld_names.length > 0 &&
          ` Withheld everywhere: ${together(plan.withheld_names)}.`}
      </p>
      <div className={styles.freeText} role="group" aria-label="Free text" tabIndex={0}>
        <List>
          {plan.free_text.map((text) => (
            <li key={text}>{text}</li>
          ))}
        </List>
      </div>
      <LeftOut subjects={plan.left_out} />
    </Card>
  );
}

export function LeftOut({ subjects }: { subjects: string[] }) {
  if (subjects.length === 0) return null;
  return (
    <Notice tone="warn">
      Signed entries of {together(subjects)} are left out: they hold a name that cannot be taken out
      of them.
    </Notice>
  );
}
