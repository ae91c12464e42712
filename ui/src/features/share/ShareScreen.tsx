import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import { Loaded, Page, Segmented } from "@/components";
import { Keep } from "./Keep";
import { Publish } from "./Publish";
import { Team } from "./Team";

const VIEWS = [
  {
    value: "publish",
    label: "Publish",
    lead: "Turn the record into a site that anyone can read and verify. Nothing leaves until you publish.",
  },
  {
    value: "team",
    label: "Team",
    lead: "Give every laptop the same findings and figures. A run does not wait for the sync.",
  },
  {
    value: "keep",
    label: "Back up",
    lead: "The record is append-only and signed. Check it, copy it, and keep it small.",
  },
] as const;

export function ShareScreen() {
  const [query, setQuery] = useSearchParams();
  const view = VIEWS.find(({ value }) => value === query.get("view")) ?? VIEWS[0];
  const sharing = useCall("get_sharing", null);
  return (
    <Page
      title="Share the record"
      lead={view.lead}
      actions={
        <Segmented
          label="What to do"
          options={VIEWS}
          value={view.value}
          onChange={(value) => setQuery({ view: value }, { replace: true })}
        />
      }
    >
      <Loaded query={sharing}>
        {(sharing) => (
          <>
            {view.value === "publish" && <Publish lastFolder={sharing.site} />}
            {view.value === "team" && <Team sharing={sharing} />}
            {view.value === "keep" && <Keep />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
