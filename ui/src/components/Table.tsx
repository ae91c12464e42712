import type { ReactNode } from "react";
import styles from "./Table.module.css";

interface TableProps {
  /** What the table lists, for screen readers. */
  label: string;
  columns: readonly ReactNode[];
  /** Its `<tr>` rows. */
  children: ReactNode;
}

export function Table({ label, columns, children }: TableProps) {
  return (
    <div className={styles.scroller} role="group" aria-label={label} tabIndex={0}>
      <table className={styles.table}>
        <thead>
          <tr>
            {columns.map((column, index) =>
              column ? (
                <th key={index} scope="col">
                  {column}
                </th>
              ) : (
                <td key={index} />
              ),
            )}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Named values, one to a line. An empty value leaves its line out. */
export function Facts({
  facts,
}: {
  facts: readonly (readonly [name: string, value: ReactNode])[];
}) {
  return (
    <dl className={styles.facts}>
      {facts.map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** `<li>` items with a rule between them. */
export function List({ children }: { children: ReactNode }) {
  return <ul className={styles.list}>{children}</ul>;
}
