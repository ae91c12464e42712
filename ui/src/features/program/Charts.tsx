import { Link } from "react-router";
import { Card } from "@/components";
import { count, dayAndMonth, plural } from "@/format";
import type { Status } from "@/generated/api";
import { paths } from "@/paths";
import { findingsOf } from "./links";
import styles from "./Program.module.css";

const GAME_DAYS = 8;

export function FindingAges({ program: { findings_by_age, scope } }: { program: Status }) {
  const bars = findings_by_age.map(({ label, findings, min_days, max_days }) => ({
    label,
    value: findings,
    title: `${label}: ${plural(findings, "finding")}`,
    to: findingsOf(scope, { min_days: min_days || null, max_days }),
  }));
  return (
    <Card title="Unresolved findings by age">
      <Bars bars={bars} />
    </Card>
  );
}

export function Surprises({ program }: { program: Status }) {
  const bars = program.game_days.slice(-GAME_DAYS).map(({ game_day, title, at, surprises }) => {
    const label = dayAndMonth(at);
    const words = `${title}, ${label}: ${plural(surprises, "surprise")}`;
    return { label, value: surprises, title: words, to: paths.gameDay(game_day) };
  });
  return (
    <Card title="Surprises per game day">
      {bars.length ? (
        <Bars bars={bars} />
      ) : (
        <p className="muted">
          Run a game day, and this shows how much the team still had to learn.
        </p>
      )}
    </Card>
  );
}

function Bars({ bars }: { bars: { label: string; value: number; title: string; to: string }[] }) {
  const most = Math.max(1, ...bars.map((bar) => bar.value));
  return (
    <div className={styles.bars}>
      {bars.map(({ label, value, title, to }) => (
        <Link key={to} to={to} title={title}>
          <strong className="number">{count(value)}</strong>
          <span className={styles.bar} style={{ height: `${(6 * value) / most}rem` }} />
          <span className="muted small">{label}</span>
        </Link>
      ))}
    </div>
  );
}
