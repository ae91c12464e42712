import { useState } from "react";
import { Link } from "react-router";
import { Card, Segmented, Table } from "@/components";
import { count, label } from "@/format";
import type { Status } from "@/generated/api";
import { paths } from "@/paths";
import { countedIn, days, findingsOf, runsOf } from "./links";
import { useFirst } from "./useFirst";

const BY = [
  { value: "team", label: "By team" },
  { value: "agent", label: "By agent" },
] as const;
const COLUMNS = [
  "On cadence",
  "Kept",
  "Missed",
  "Observed runs",
  "Unattended",
  "Unresolved findings",
  "To verified fix",
];

export function Groups({ program }: { program: Status }) {
  const [by, setBy] = useState<"team" | "agent">("team");
  const [shown, more] = useFirst(by === "team" ? program.teams : program.agents, 8, `${by}s`);
  return (
    <Card
      title="Teams and agents"
      actions={<Segmented label="Group" options={BY} value={by} onChange={setBy} />}
    >
      <Table label={`Figures by ${by}`} columns={[label(by), ...COLUMNS]}>
        {shown.map(({ name, figures: sum }) => {
          const scope = { ...program.scope, [by]: name };
          return (
            <tr key={name} className="number">
              <th scope="row">
                <Link to={paths.programOf(scope)}>{name || "No owner"}</Link>
              </th>
              <td>
                <Link to={countedIn(scope, "cadence")}>
                  {sum.on_cadence} of {sum.scheduled}
                </Link>
              </td>
              {(
                [
                  [sum.kept, countedIn(scope, "kept")],
                  [sum.missed, countedIn(scope, "missed")],
                  [sum.observed_runs, runsOf(scope, "yes")],
                  [sum.unattended_runs, runsOf(scope, "no")],
                ] as const
              ).map(([figure, to], index) => (
                <td key={index}>
                  <Link to={to}>{count(figure)}</Link>
                </td>
              ))}
              <td>
                <Link to={findingsOf(scope)}>
                  {count(sum.unresolved)} ({count(sum.overdue_findings)} past due)
                </Link>
              </td>
              <td>
                {sum.verified ? (
                  <Link to={findingsOf(scope, { view: "verified" })}>
                    {days(sum.days_to_verify)}
                  </Link>
                ) : (
                  "–"
                )}
              </td>
            </tr>
          );
        })}
      </Table>
      <p className="muted small">Kept, missed and runs are for the last 12 weeks.</p>
      {more}
    </Card>
  );
}
