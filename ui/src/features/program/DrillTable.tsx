import { useState } from "react";
import { Link } from "react-router";
import { Badge, Card, Table } from "@/components";
import { plural } from "@/format";
import type { DrillStanding, Status, Schedule } from "@/generated/api";
import { paths } from "@/paths";
import { DrillDialog } from "./DrillDialog";
import styles from "./Program.module.css";
import { useFirst } from "./useFirst";
import { Weeks, WeeksLegend } from "./Weeks";

export function DrillTable({ program }: { program: Status }) {
  const [shown, more] = useFirst(program.drills, 8, "drills");
  const [opened, setOpened] = useState<DrillStanding | null>(null);
  if (shown.length === 0) return null;
  return (
    <Card title="Drills" actions={<WeeksLegend />}>
      <Table label="Drills" columns={["Drill", "Cadence", "Last 12 weeks", "Next", "Production"]}>
        {shown.map((drill) => (
          <tr key={drill.id}>
            <th scope="row">
              <Link to={paths.runs({ drill: drill.id })}>{drill.title}</Link>
              <p className={styles.under}>
                {[drill.team, drill.agent].filter(Boolean).join(" · ")}
              </p>
            </th>
            <td className={styles.cadence}>
              {drill.schedule.cadence ?? "None"}
              {drill.schedule.unattended && <p className={styles.under}>unattended</p>}
            </td>
            <td>
              <Weeks weeks={drill.schedule.weeks} from={program.first_week} />
            </td>
            <td className={styles.whole}>
              <Next schedule={drill.schedule} />
            </td>
            <td>
              <button type="button" className={styles.opener} onClick={() => setOpened(drill)}>
                {drill.production_lock ? `Locked: ${drill.production_lock}` : "Eligible"}
              </button>
            </td>
          </tr>
        ))}
      </Table>
      {more}
      {opened && <DrillDialog drill={opened} onClose={() => setOpened(null)} />}
    </Card>
  );
}

export function Next({ schedule: { days_left: left } }: { schedule: Schedule }) {
  if (left === null) return "–";
  if (left < 0) return <Badge tone="bad">{plural(-left, "day")} overdue</Badge>;
  return left === 0 ? <Badge tone="warn">Due today</Badge> : `in ${plural(left, "day")}`;
}
