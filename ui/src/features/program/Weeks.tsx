import { Check, CircleHelp, Minus, X } from "lucide-react";
import { Link } from "react-router";
import { day, plural } from "@/format";
import type { DrillWeek } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./Program.module.css";

const WEEKS = 12;
const WEEK_MS = 7 * 24 * 3_600_000;
const LOOKS = {
  held: { tone: "good", Icon: Check, words: "Prediction held" },
  broken: { tone: "bad", Icon: X, words: "Prediction broken" },
  missed: { tone: "warn", Icon: Minus, words: "Deadline missed" },
  unsettled: { tone: "neutral", Icon: CircleHelp, words: "No conclusive run" },
};

/** A drill's last 12 weeks, each leading to its run. `from` is the first one's Monday. */
export function Weeks({ weeks, from }: { weeks: DrillWeek[]; from: string }) {
  return (
    <span className={styles.weeks}>
      {Array.from({ length: WEEKS }, (_, index) => {
        const week = weeks.find((candidate) => candidate.week === index);
        if (!week) return <span key={index} className={styles.week} />;
        const monday = new Date(Date.parse(from) + index * WEEK_MS).toISOString();
        return <Week key={index} week={week} monday={monday} />;
      })}
    </span>
  );
}

function Week({
  week: { verdict, observed, missed, run, runs },
  monday,
}: {
  week: DrillWeek;
  monday: string;
}) {
  const conclusive = verdict === "held" || verdict === "broken";
  const { tone, Icon, words } = LOOKS[conclusive ? verdict : missed ? "missed" : "unsettled"];
  const details = [
    words,
    conclusive && (observed ? "observed" : "unattended"),
    conclusive && missed && "deadline missed",
    runs > 1 && plural(runs, "run"),
  ];
  const title = `Week of ${day(monday)}: ${details.filter(Boolean).join(", ")}`;
  const look = {
    className: styles.week,
    "data-tone": tone,
    "data-unattended": conclusive && !observed,
    "data-late": conclusive && missed,
    "aria-label": title,
    title,
    children: <Icon />,
  };
  return run ? <Link to={paths.debrief(run)} {...look} /> : <span role="img" {...look} />;
}

export function WeeksLegend() {
  const entries = [...Object.values(LOOKS), { ...LOOKS.held, words: "Unattended" }];
  return (
    <span className={`${styles.legend} muted small`}>
      {entries.map(({ tone, Icon, words }) => (
        <span key={words}>
          <span className={styles.week} data-tone={tone} data-unattended={words === "Unattended"}>
            <Icon />
          </span>
          {words}
        </span>
      ))}
    </span>
  );
}
