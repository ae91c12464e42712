import { useState } from "react";
import { Link, useParams } from "react-router";
import { useCall } from "@/backend";
import {
  Badge,
  Button,
  Card,
  Columns,
  Facts,
  LinkButton,
  List,
  Loaded,
  Page,
  Row,
  Sentence,
  WebLink,
} from "@/components";
import { ShareButton } from "@/features/share/ShareButton";
import { date, dateTime } from "@/format";
import type { Finding, FindingView } from "@/generated/api";
import { paths } from "@/paths";
import { Due, SeverityBadge, StateBadge } from "./Badges";
import { type Decision, DecisionDialog } from "./DecisionDialog";
import { Evidence } from "./Evidence";
import { FixDialog } from "./FixDialog";
import { History } from "./History";
import { Journey } from "./Journey";
import { Obstacles } from "./Obstacles";
import { SameFault } from "./SameFault";
import { TriageDialog } from "./TriageDialog";
import { needsWork } from "./words";

const SIGHTINGS = 5;

export function FindingScreen() {
  const { finding = "" } = useParams();
  return (
    <Loaded query={useCall("get_finding", { finding })}>{(view) => <Found view={view} />}</Loaded>
  );
}

function Found({ view }: { view: FindingView }) {
  const { finding, redrill, about, same_fault } = view;
  const [open, setOpen] = useState<"fix" | "triage" | Decision | null>(null);
  const close = () => setOpen(null);
  const { id, state } = finding;
  const setAside = state === "accepted" || state === "retired";
  return (
    <Page
      above={
        <Link className="small" to={paths.findings}>
          All findings
        </Link>
      }
      title={finding.title.replaceAll("`", "")}
      lead={
        <>
          {finding.source !== "note" && (
            <>
              Predicted: <Sentence>{finding.prediction}</Sentence>
              <br />
            </>
          )}
          {`${id} · ${finding.drill_title} · ${finding.agent}`}
        </>
      }
      actions={
        <>
          {finding.practice && <Badge>Practice</Badge>}
          <StateBadge finding={finding} />
          <ShareButton id={id} noun="finding" />
          {setAside && <Button onClick={() => setOpen({ kind: "reopen" })}>Reopen</Button>}
          {state !== "verified" && state !== "retired" && (
            <Button
              variant={state === "fixed" ? "plain" : "primary"}
              onClick={() => setOpen("fix")}
            >
              {state === "fixed" ? "Record another fix" : "Record a fix"}
            </Button>
          )}
          {state === "fixed" && !redrill.refusal && (
            <LinkButton variant="primary" to={paths.checklist({ finding: finding.problem })}>
              Re-drill
            </LinkButton>
          )}
        </>
      }
    >
      <Obstacles view={view} onDecide={setOpen} />
      <Card>
        <Journey finding={finding} />
      </Card>
      <Columns
        side={
          <>
            <Details finding={finding} onEdit={() => setOpen("triage")} />
            {about && (
              <Card title="About the drill">
                {about
                  .split("\n")
                  .filter(Boolean)
                  .map((paragraph, index) => (
                    <p key={index} className="muted small">
                      {paragraph}
                    </p>
                  ))}
              </Card>
            )}
            {needsWork(finding) && (
              <Card title="If it will not be fixed">
                <Row>
                  <Button size="small" onClick={() => setOpen({ kind: "accept" })}>
                    Accept the risk…
                  </Button>
                  <Button size="small" onClick={() => setOpen({ kind: "retire" })}>
                    Retire the prediction…
                  </Button>
                </Row>
              </Card>
            )}
          </>
        }
      >
        <Gap finding={finding} />
        {same_fault.length > 0 && (
          <Card title="From the same fault">
            <p className="muted">
              These are one problem ({finding.problem}), which one fix and one re-drill can settle.
            </p>
            <SameFault first={finding} others={same_fault} />
          </Card>
        )}
        <History finding={finding} />
      </Columns>
      {open === "fix" && <FixDialog finding={finding} onClose={close} />}
      {open === "triage" && <TriageDialog finding={finding} onClose={close} />}
      {open && typeof open === "object" && (
        <DecisionDialog
          finding={open.kind === "approve" ? finding.problem : id}
          decision={open}
          onClose={close}
        />
      )}
    </Page>
  );
}

function Gap({ finding: { faults, evidence } }: { finding: Finding }) {
  const sightings = (
    <List>
      {evidence
        .slice(-SIGHTINGS)
        .reverse()
        .map((sighting, index) => (
          <li key={index}>
            <Evidence sighting={sighting} />{" "}
            <span className="muted small">{dateTime(sighting.at)}</span>
          </li>
        ))}
    </List>
  );
  return (
    <Card title="Evidence">
      <Facts
        facts={[
          ["The fault", <Sentence key="faults">{faults.join("; ")}</Sentence>],
          ["What happened", sightings],
        ]}
      />
    </Card>
  );
}

function Details({ finding, onEdit }: { finding: Finding; onEdit: () => void }) {
  const { drill, drill_title, fix, approvals } = finding;
  const approved = approvals.map(({ at, by, changes, reason }) => (
    <p key={at}>
      {changes.join(", ")}: “{reason}” ({by}, {date(at)})
    </p>
  ));
  return (
    <Card
      title="Details"
      actions={
        <Button size="small" onClick={onEdit}>
          Edit
        </Button>
      }
    >
      <Facts
        facts={[
          ["Severity", <SeverityBadge key="severity" finding={finding} />],
          ["Owner", finding.owner ?? "Nobody yet"],
          ["Due", <Due key="due" finding={finding} />],
          ["Ticket", finding.ticket && <WebLink key="ticket">{finding.ticket}</WebLink>],
          ["Fix", fix?.note],
          ["Fix's link", fix?.link && <WebLink key="fix">{fix.link}</WebLink>],
          ["Approved changes", approved.length > 0 && approved],
          [
            "Drill",
            <Link key="drill" to={paths.runs({ drill })}>
              {drill_title}
            </Link>,
          ],
        ]}
      />
    </Card>
  );
}
