import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import styles from "./Loaded.module.css";
import { ErrorNotice } from "./Notice";

interface LoadedProps<T> {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or that it is on its way, or why it failed. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <div className={styles.failed}>
      <ErrorNotice error={query.error} />
      <Button onClick={() => void query.refetch()}>Try again</Button>
    </div>
  );
}

export function Loading() {
  return (
    <p className={styles.loading} role="status" data-loading>
      Loading…
    </p>
  );
}
