import { type ReactNode, useState } from "react";
import { Button } from "@/components";
import { count } from "@/format";

/** The first few of a list that can be long, and a button that shows more of it. */
export function useFirst<T>(all: T[], first: number, what: string): [T[], ReactNode] {
  const [limit, setLimit] = useState(first);
  const more = all.length > limit && (
    <Button size="small" variant="quiet" onClick={() => setLimit(limit * 8)}>
      Show {all.length > limit * 8 ? "more of the" : "all"} {count(all.length)} {what}
    </Button>
  );
  return [all.slice(0, limit), more];
}
