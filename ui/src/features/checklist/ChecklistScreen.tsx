import { useQuery } from "@tanstack/react-query";
import { useLocation, useNavigate, useSearchParams } from "react-router";
import { reading } from "@/backend";
import { Button, LinkButton, Loading, Page } from "@/components";
import { plural } from "@/format";
import type { ChecklistView } from "@/generated/api";
import { paths } from "@/paths";
import { Stages } from "../run/Stages";
import { TierBadge } from "../run/Tier";
import { optionsIn } from "../sweep/choices";
import { SweepChoices } from "../sweep/SweepChoices";
import { ChecklistCoach } from "../welcome/ChecklistCoach";
import { Checklist, useChecklist } from "./Checklist";
import { FileTrouble } from "./FileTrouble";

export function ChecklistScreen() {
  const [params] = useSearchParams();
  const visit = useLocation().key;
  const given = (name: string) => params.get(name) ?? undefined;
  const begin = reading("resume_checklist", {
    path: given("path"),
    finding: given("finding"),
    game_day: given("day"),
    sweep: optionsIn(params),
  });
  // Each visit checks staging once, and again only after a failure.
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
            <Button onClick={() => void begun.refetch()}>Try again</Button>
          </>
        )
      }
    >
      {begun.error ? <FileTrouble error={begun.error} onMended={begun.refetch} /> : <Loading />}
    </Page>
  );
}

function Begun({ first }: { first: ChecklistView }) {
  const navigate = useNavigate();
  const { data: checklist = first, error } = useChecklist(first.id);
  const { drill, title } = checklist.view;
  const trials = plural(checklist.trials, "trial");
  const passes = drill.baseline ? `a baseline, then ${trials}` : trials;
  const plan = checklist.sweep ? "a baseline, then a sweep" : passes;
  return (
    <Page
      above={<Stages at={checklist.finding ? "fix" : "checklist"} />}
      title={title}
      lead={[
        checklist.finding && `Re-drill for ${checklist.finding}`,
        drill.agent.name ?? "agent",
        plan,
        checklist.finding && "as many as it takes to rule out luck",
      ]
        .filter(Boolean)
        .join(" · ")}
      actions={
        <>
          <TierBadge tier={drill.environment.tier} practice={checklist.practice} />
          <LinkButton size="small" to={paths.editDrill(checklist.path)}>
            Change the drill
          </LinkButton>
        </>
      }
    >
      {!error && <ChecklistCoach checklist={checklist} />}
      {checklist.sweep && <SweepChoices checklist={checklist} scope={checklist.sweep} />}
      <Checklist id={checklist.id} onUnlock={(run) => void navigate(paths.live(run))} />
    </Page>
  );
}
