import { Link } from "react-router";
import { Badge, Card, Page, Table } from "@/components";
import { day, plural } from "@/format";
import type { DrillStanding, Status } from "@/generated/api";
import { paths } from "@/paths";
import { Next } from "./DrillTable";
import { useFirst } from "./useFirst";

const STATES = {
  on_cadence: ["good", "On cadence"],
  overdue: ["bad", "Overdue"],
  not_yet_met: ["neutral", "No run has met it yet"],
  unscheduled: ["neutral", "No cadence"],
} as const;

/** The drills or deadlines behind one figure, from the very answer that gave the figure. */
export function Counted({ status, counted }: { status: Status; counted: string }) {
  const { figures, scope } = status;
  const whose = [scope.team === "" ? "No owner" : scope.team, scope.agent].filter(Boolean);
  const title = {
    kept: `${plural(figures.kept, "deadline")} kept`,
    missed: `${plural(figures.missed, "deadline")} missed`,
  }[counted];
  const lead = title
    ? "In the last 12 weeks. A period counts once, however often the drill ran in it."
    : "Every drill that has a cadence.";
  return (
    <Page
      above={<Link to={paths.programOf(scope)}>Program</Link>}
      title={title ?? `${figures.on_cadence} of ${plural(figures.scheduled, "drill")} on cadence`}
      lead={[...whose, lead].join(" · ")}
    >
      {title ? (
        <Deadlines drills={status.drills} kept={counted === "kept"} />
      ) : (
        <Scheduled drills={status.drills} />
      )}
    </Page>
  );
}

function Scheduled({ drills }: { drills: DrillStanding[] }) {
  const scheduled = drills.filter((drill) => drill.schedule.state !== "unscheduled");
  const [shown, more] = useFirst(scheduled, 100, "drills");
  if (shown.length === 0) return null;
  return (
    <Card>
      <Table label="Drills with a cadence" columns={["Drill", "Owner", "Cadence", "State", "Next"]}>
        {shown.map((drill) => {
          const [tone, words] = STATES[drill.schedule.state];
          return (
            <tr key={drill.id}>
              <DrillCells drill={drill} />
              <td>
                <Badge tone={tone}>{words}</Badge>
              </td>
              <td>
                <Next schedule={drill.schedule} />
              </td>
            </tr>
          );
        })}
      </Table>
      {more}
    </Card>
  );
}

function Deadlines({ drills, kept }: { drills: DrillStanding[]; kept: boolean }) {
  const deadlines = drills
    .flatMap((drill) => drill.schedule.deadlines.map((deadline) => ({ drill, ...deadline })))
    .filter((deadline) => deadline.kept === kept)
    .sort((one, other) => other.day.localeCompare(one.day));
  const [shown, more] = useFirst(deadlines, 100, "deadlines");
  if (shown.length === 0) return null;
  return (
    <Card>
      <Table
        label="Deadlines"
        columns={["Drill", "Owner", "Cadence", kept ? "Run on" : "Was due on"]}
      >
        {shown.map((deadline) => (
          <tr key={`${deadline.drill.id} ${deadline.day}`}>
            <DrillCells drill={deadline.drill} />
            <td>{day(deadline.day)}</td>
          </tr>
        ))}
      </Table>
      {more}
    </Card>
  );
}

function DrillCells({ drill }: { drill: DrillStanding }) {
  return (
    <>
      <th scope="row">
        <Link to={paths.runs({ drill: drill.id })}>{drill.title}</Link>
      </th>
      <td>{drill.team ?? "–"}</td>
      <td>{drill.schedule.cadence}</td>
    </>
  );
}
