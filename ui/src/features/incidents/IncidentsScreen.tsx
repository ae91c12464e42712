import { useState } from "react";
import { useCall } from "@/backend";
import { Button, Card, Empty, Grid, List, Loaded, Page, Stat } from "@/components";
import { count, percent, plural } from "@/format";
import type { Incident, IncidentFigures } from "@/generated/api";
import { IncidentItem } from "./IncidentItem";
import { LogDialog } from "./LogDialog";

export function IncidentsScreen() {
  const query = useCall("list_incidents", {});
  const [logging, setLogging] = useState(false);
  const [editing, setEditing] = useState<Incident | null>(null);
  const list = query.data;
  const log = (
    <Button variant="primary" onClick={() => setLogging(true)}>
      Log an incident
    </Button>
  );
  return (
    <Page
      title="Incidents"
      lead="What went wrong in production, beside what your agents had been drilled for."
      actions={list && list.incidents.length > 0 && log}
    >
      <Loaded query={query}>
        {({ incidents, figures }) =>
          incidents.length === 0 ? (
            <Empty title="No incidents are logged" action={log}>
              Log one against a dependency and a kind of fault. Drillbook says whether a drill of
              that fault had held, and drafts the drill if there was none.
            </Empty>
          ) : (
            <>
              <Shares figures={figures} />
              <Card>
                <List>
                  {incidents.map((incident) => (
                    <IncidentItem
                      key={incident.id}
                      incident={incident}
                      onEdit={() => setEditing(incident)}
                    />
                  ))}
                </List>
              </Card>
            </>
          )
        }
      </Loaded>
      {logging && list && <LogDialog known={list} onClose={() => setLogging(false)} />}
      {editing && list && (
        <LogDialog known={list} editing={editing} onClose={() => setEditing(null)} />
      )}
    </Page>
  );
}

function Shares({
  figures: { total, reruns, known_failures, never_drilled },
}: {
  figures: IncidentFigures;
}) {
  const shares = [
    ["Happened though its drill held", reruns],
    ["Known failures", known_failures],
    ["Never drilled", never_drilled],
  ] as const;
  return (
    <Grid>
      {shares.map(([label, part]) => (
        <Stat
          key={label}
          label={label}
          value={percent(part / total)}
          detail={`${count(part)} of ${plural(total, "incident")}`}
        />
      ))}
    </Grid>
  );
}
