import { useState } from "react";
import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import { Button, Card, Empty, LinkButton, Loaded, Page } from "@/components";
import { count, plural } from "@/format";
import type { FindingList } from "@/generated/api";
import { paths } from "@/paths";
import { filterOf } from "./filter";
import { Filters } from "./Filters";
import { FindingTable } from "./FindingTable";

const PAGE = 50;

export function FindingsScreen() {
  const [params] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  const query = useCall("list_findings", { ...filterOf(params), limit }, { keep: true });
  return (
    <Page title="Findings" lead={query.data && standing(query.data)}>
      <Loaded query={query}>
        {(list) =>
          list.recorded === 0 ? (
            <Empty
              title="No findings yet"
              action={
                <LinkButton variant="primary" to={paths.drills}>
                  Choose a drill
                </LinkButton>
              }
            >
              A broken prediction opens a finding, and so can a surprise or an observer's note.
            </Empty>
          ) : (
            <Card>
              <Filters list={list} />
              {list.total > 0 ? (
                <FindingTable problems={list.problems} />
              ) : (
                <p className="muted">No finding fits. Choose “All”, or clear a filter.</p>
              )}
              {list.total_problems > list.problems.length && (
                <Button busy={query.isPlaceholderData} onClick={() => setLimit(limit * 4)}>
                  Show more of the {count(list.total_problems)}
                </Button>
              )}
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function standing({
  in_state: { open = 0, fixed = 0 },
  total,
  total_problems,
}: FindingList): string {
  const waiting = [
    open > 0 && `${plural(open, "finding awaits", "findings await")} a fix.`,
    fixed > 0 && `${plural(fixed, "fix awaits its", "fixes await their")} re-drill.`,
  ];
  const grouped = total_problems < total && "Those of one fault are shown as one problem.";
  return (
    [...waiting, open + fixed > 0 && grouped].filter(Boolean).join(" ") ||
    "Nothing awaits a fix or a re-drill."
  );
}
