import { Link } from "react-router";
import { Grid, Stat } from "@/components";
import { count, dayAndMonth, percent, plural } from "@/format";
import type { Status } from "@/generated/api";
import { paths } from "@/paths";
import { countedIn, days, findingsOf } from "./links";

export function Headlines({ program }: { program: Status }) {
  const { figures: sum, scope, incidents, next_game_day: next } = program;
  const waiting = sum.unresolved;
  const stats = [
    {
      label: "Drills on cadence",
      value: sum.scheduled ? `${sum.on_cadence} of ${sum.scheduled}` : "None set",
      detail: (
        <>
          <Link to={countedIn(scope, "kept")}>{count(sum.kept)} kept</Link>,{" "}
          <Link to={countedIn(scope, "missed")}>{count(sum.missed)} missed</Link>
        </>
      ),
      to: countedIn(scope, "cadence"),
    },
    {
      label: "Unresolved findings",
      value: count(waiting),
      detail: waiting
        ? `${count(sum.severe)} severe, oldest ${days(sum.oldest_days).toLowerCase()}`
        : plural(sum.accepted, "accepted risk"),
      to: findingsOf(scope),
    },
    {
      label: "Finding to verified fix",
      value: sum.verified ? days(sum.days_to_verify) : "None yet",
      detail: sum.verified
        ? `the middle time of ${count(sum.verified)} verified`
        : "no fix is verified",
      to: findingsOf(scope, { view: "verified" }),
    },
    {
      label: "Incidents whose drill had held",
      value: incidents.total ? percent(incidents.reruns / incidents.total) : "None",
      detail: incidents.total
        ? `${incidents.reruns} of ${incidents.total} logged`
        : "no incident is logged",
      to: paths.incidents,
    },
    {
      label: "Next game day",
      value: next ? dayAndMonth(next.at) : "None",
      detail: next
        ? `${plural(next.drills, "drill")}, ${plural(next.observers, "observer")}`
        : `${plural(program.agenda.length, "drill")} to propose`,
      to: next ? paths.gameDay(next.id) : paths.gameDays,
    },
  ];
  return (
    <Grid min={9.5}>
      {stats.map(({ label, value, detail, to }) => (
        <Stat
          key={label}
          label={label}
          detail={detail}
          value={
            <Link to={to} aria-label={`${label}: ${value}`}>
              {value}
            </Link>
          }
        />
      ))}
    </Grid>
  );
}
