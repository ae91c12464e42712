import { Link } from "react-router";
import { Sentence } from "@/components";
import type { Finding } from "@/generated/api";
import { paths } from "@/paths";
import { StateBadge } from "./Badges";
import styles from "./SameFault.module.css";

/** The rest of a problem's findings. Each shows only how it differs from the first. */
export function SameFault({ first, others }: { first: Finding; others: Finding[] }) {
  if (others.length === 0) return null;
  return (
    <ul className={`${styles.others} small`} aria-label="From the same fault">
      {others.map((other) => (
        <li key={other.id}>
          Also:{" "}
          <Link to={paths.finding(other.id)}>
            <Sentence>{other.title}</Sentence>
          </Link>{" "}
          <span className={`${styles.facts} muted`}>
            {other.id}
            {other.owner !== first.owner && ` · ${other.owner ?? "No owner"}`}
            {other.overdue && !first.overdue && " · Overdue"}
          </span>{" "}
          {other.state !== first.state && <StateBadge finding={other} />}
        </li>
      ))}
    </ul>
  );
}
