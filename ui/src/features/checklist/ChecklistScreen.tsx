import { useQuery } from "@tanstack/react-query";
import { useLocation, useNavigate, useSearchParams } from "react-router";
import { reading } from "@/backend";
import { Button, ErrorNotice, LinkButton, Loading, Page } from "@/components";
import { plural } from "@/format";
import type { ChecklistView } from "@/generated/api";
import { paths } from "@/paths";
import { Stages } from "../run/Stages";
import { TierBadge } from "../run/Tier";
import { ChecklistCoach } from "../welcome/ChecklistCoach";
import { Checklist, useChecklist } from "./Checklist";

export function ChecklistScreen() {
  const [params] = useSearchParams();
  const visit = useLocation().key;
  const given = (name: string) => params.get(name) ?? undefined;
  const begin = reading("begin_checklist", {
    path: given("path"),
    finding: given("finding"),
    game_day: given("day"),
  });
  // Each visit begins one checklist, which nothing but a failure may begin again.
  const begun = useQuery({
    ...begin,
    queryKey: [...begin.queryKey, visit],
    staleTime: "static",
    gcTime: 0,
  });
  if (begun.data) return <Begun key={begun.data.id} first={begun.data} />;
  return (
    <Page
      above={<Stages at="checklist" />}
      title={begun.error ? "The checklist cannot begin" : "Checking staging…"}
      actions={
        begun.error && (
          <>
            <LinkButton to={paths.drills}>Back to drills</LinkButton>
            <Button variant="primary" onClick={() => void begun.refetch()}>
              Try again
            </Button>
          </>
        )
      }
    >
      {begun.error ? <ErrorNotice error={begun.error} /> : <Loading />}
    </Page>
  );
}

function Begun({ first }: { first: ChecklistView }) {
  const navigate = useNavigate();
  const checklist = useChecklist(first.id).data ?? first;
  const { drill, title } = checklist.view;
  const trials = plural(checklist.trials, "trial");
  const plan = drill.baseline ? `a baseline, then ${trials}` : trials;
  return (
    <Page
      above={<Stages at={checklist.finding ? "fix" : "checklist"} />}
      title={title}
      lead={[
        checklist.finding && `Re-drill for ${checklist.finding}`,
        drill.agent.name ?? "agent",
        plan,
      ]
        .filter(Boolean)
        .join(" · ")}
      actions={<TierBadge tier={drill.environment.tier} practice={checklist.practice} />}
    >
      <ChecklistCoach checklist={checklist} />
      <Checklist id={checklist.id} onUnlock={(run) => void navigate(paths.live(run))} />
    </Page>
  );
}
