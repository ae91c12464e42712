import { useState } from "react";
import { pickFolder, useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  Columns,
  Empty,
  ErrorNotice,
  Facts,
  LinkButton,
  Loaded,
  Notice,
  Row,
  Stack,
} from "@/components";
import { plural } from "@/format";
import type { Part, SitePlan } from "@/generated/api";
import { paths } from "@/paths";
import { Disclosure } from "./Disclosure";
import { PartChoice } from "./PartChoice";
import styles from "./Share.module.css";
import { SitePreview } from "./SitePreview";

const changes = (plan: SitePlan) => plan.files.filter((file) => file.change !== "same").length;

export function Publish({ lastFolder }: { lastFolder: string | null }) {
  const [folder, setFolder] = useState(lastFolder ?? undefined);
  const [parts, setParts] = useState<Part[]>([]);
  const preview = useCall("preview_site", { with: parts }, { keep: true });
  const target = useCall("preview_site", { folder, with: parts }, { enabled: Boolean(folder) });
  const publish = useAction("publish_site");

  async function choose() {
    setFolder((await pickFolder("Publish to")) ?? folder);
    publish.reset();
  }

  const controls = (plan: SitePlan) => (
    <Card title="What becomes public">
      <Stack>
        <p>
          The faults, predictions, timelines and verdicts of {plural(plan.runs, "run")},{" "}
          {plural(plan.findings, "finding")} and {plural(plan.game_days, "game day")}. The secrets
          that Drillbook recognised were removed before they were recorded.
        </p>
        <PartChoice
          parts={parts}
          onChange={(parts) => {
            setParts(parts);
            publish.reset();
          }}
        />
        {(parts.includes("bodies") || parts.includes("notes")) && (
          <Notice tone="warn">
            {parts.includes("names")
              ? "Bodies and notes go out whole."
              : "A body or note that mentions a known person is withheld. The others go out whole."}
          </Notice>
        )}
        <Facts
          facts={[
            ["Folder", folder && <span className={styles.path}>{folder}</span>],
            ["To write", folder && target.data && plural(changes(target.data), "file")],
          ]}
        />
        <ErrorNotice error={publish.error ?? target.error} />
        {publish.data && (
          <Notice tone="good" title="Published">
            Wrote {plural(changes(publish.data), "file")}. Commit the folder, or copy it to any web
            host.
          </Notice>
        )}
        <Row justify="end">
          <Button variant={folder ? "plain" : "primary"} onClick={() => void choose()}>
            {folder ? "Change folder…" : "Choose a folder…"}
          </Button>
          {folder && (
            <Button
              variant="primary"
              busy={publish.isPending || preview.isPlaceholderData}
              onClick={() => publish.mutate({ folder, with: parts, previewed: plan.digest })}
            >
              Publish
            </Button>
          )}
        </Row>
      </Stack>
    </Card>
  );

  return (
    <Loaded query={preview}>
      {(plan) =>
        plan.runs + plan.game_days === 0 ? (
          <Empty
            title="Nothing to publish yet"
            action={
              <LinkButton variant="primary" to={paths.drills}>
                Pick a drill
              </LinkButton>
            }
          >
            Run a drill, or bring in a teammate’s record under Team.
          </Empty>
        ) : (
          <Columns side={controls(plan)}>
            <Disclosure plan={plan} />
            <SitePreview files={plan.files} parts={parts} />
          </Columns>
        )
      }
    </Loaded>
  );
}
