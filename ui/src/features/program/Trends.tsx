import { useState } from "react";
import { Card, Grid, Select, type Tone } from "@/components";
import { count, day } from "@/format";
import type { Status, WeekFigures } from "@/generated/api";
import styles from "./Trends.module.css";

interface Series {
  name: string;
  tone: Tone;
  of: (week: WeekFigures) => number | null;
}

const CHARTS: { title: string; series: Series[] }[] = [
  {
    title: "Drills run on time",
    series: [
      { name: "On time", tone: "good", of: (week) => week.kept },
      { name: "Missed", tone: "warn", of: (week) => week.missed },
    ],
  },
  {
    title: "Findings",
    series: [
      { name: "Verified", tone: "good", of: (week) => week.verified },
      { name: "Opened", tone: "bad", of: (week) => week.opened },
    ],
  },
  {
    title: "Days to a verified fix",
    series: [{ name: "Median", tone: "accent", of: (week) => week.days_to_verify }],
  },
];

const figure = (value: number) =>
  value < 9.95 ? String(Number(value.toFixed(1))) : count(Math.round(value));

export function Trends({ program }: { program: Status }) {
  // A name may be empty, for the drills with no owner, so "=" marks a choice apart from none.
  const [chosen, setChosen] = useState("");
  const team = program.teams.find(({ name }) => `=${name}` === chosen);
  const options = program.teams.map(({ name }) => ({
    value: `=${name}`,
    label: name || "No owner",
  }));
  return (
    <Card
      title="Week by week"
      actions={
        options.length > 1 && (
          <Select
            label="Whose weeks"
            hideLabel
            options={[{ value: "", label: "Every team" }, ...options]}
            value={team ? chosen : ""}
            onChange={setChosen}
          />
        )
      }
    >
      <Grid min={17}>
        {CHARTS.map((chart) => (
          <Chart key={chart.title} {...chart} weeks={team?.trend ?? program.trend} />
        ))}
      </Grid>
    </Card>
  );
}

/** The first series rises from the line and the second hangs below it, so colour is not the only signal. */
function Chart({
  title,
  series,
  weeks,
}: {
  title: string;
  series: Series[];
  weeks: WeekFigures[];
}) {
  const most = Math.max(1, ...weeks.flatMap((week) => series.map(({ of }) => of(week) ?? 0)));
  const tell = (week: WeekFigures) => {
    const values = series.map(({ name, of }) => {
      const value = of(week);
      return `${name.toLowerCase()} ${value === null ? "none" : figure(value)}`;
    });
    return `Week of ${day(week.monday)}: ${values.join(", ")}`;
  };
  return (
    <figure className={styles.chart}>
      <figcaption>
        <h3>{title}</h3>
        {series.map(({ name, tone }, place) => (
          <span key={name} className="small" data-tone={tone}>
            {place ? "▼" : "▲"} {name}
          </span>
        ))}
      </figcaption>
      <div className={styles.weeks}>
        {weeks.map((week) => (
          <div key={week.monday} role="img" aria-label={tell(week)} title={tell(week)}>
            {series.map(({ name, tone, of }) => {
              const value = of(week);
              const drawn = value !== null && (value > 0 || series.length === 1);
              return (
                <div key={name} className={styles.half} data-tone={tone}>
                  {drawn && (
                    <>
                      <span style={{ height: `calc((100% - 1.3rem) * ${value / most})` }} />
                      {figure(value)}
                    </>
                  )}
                </div>
              );
            })}
          </div>
        ))}
      </div>
      <p className={`${styles.axis} muted small`}>
        <span>{weeks[0] && day(weeks[0].monday)}</span>
        {weeks.every((week) => series.every(({ of }) => of(week) === null)) && (
          <span>None yet</span>
        )}
        <span>This week</span>
      </p>
    </figure>
  );
}
