import { useQuery } from "@tanstack/react-query";
import { reading, useAction, usePulse } from "@/backend";
import { Button, Columns, ErrorNotice, Loaded, Stack } from "@/components";
import type { ChecklistView, Step } from "@/generated/api";
import { ProductionGate } from "../program/ProductionGate";
import { DayCalls, DayObservers } from "../game-day/DayPanel";
import { ProductionBanner } from "../run/Tier";
import { AbortStep } from "./AbortStep";
import { FileTrouble } from "./FileTrouble";
import { HypothesisStep } from "./HypothesisStep";
import { Jobs } from "./Jobs";
import { ObserversStep } from "./ObserversStep";
import { Outlook } from "./Outlook";
import { StagingStep } from "./StagingStep";
import styles from "./StepCard.module.css";
import { nextStep } from "./steps";
import { useScrollTo } from "./useScrollTo";

/** The checklist lives outside the record, and its file can be edited anywhere, so it is polled. */
export function useChecklist(checklist: string) {
  const testing = usePulse().data?.live.some((run) => run.abort_test);
  return useQuery({
    ...reading("get_checklist", { checklist }),
    refetchInterval: testing ? 200 : 1500,
  });
}

interface ChecklistProps {
  id: string;
  onUnlock: (run: string) => void;
}

export function Checklist({ id, onUnlock }: ChecklistProps) {
  const query = useChecklist(id);
  // Ticks for a file that is broken or gone would say what is not so.
  if (query.error) {
    return (
      <>
        <h2>No fault can be injected until this is put right</h2>
        <FileTrouble error={query.error} onMended={query.refetch} />
      </>
    );
  }
  return (
    <Loaded query={query}>
      {(checklist) => (
        <>
          <ProductionBanner tier={checklist.view.drill.environment.tier}>
            This drill injects faults where real customers are served.
          </ProductionBanner>
          <Columns
            side={
              <>
                {checklist.game_day && <DayObservers day={checklist.game_day} />}
                <Outlook view={checklist.view} sweep={checklist.sweep} />
                <Jobs checklist={checklist} />
              </>
            }
          >
            <Stack gap={2}>
              {checklist.view.drill.environment.tier === "production" && (
                <ProductionGate checklist={checklist} />
              )}
              <StagingStep checklist={checklist} />
              <HypothesisStep checklist={checklist} />
              <ObserversStep checklist={checklist} />
              <AbortStep checklist={checklist} />
            </Stack>
            {checklist.game_day && <Room day={checklist.game_day} checklist={checklist} />}
            <Unlock key={checklist.digest} checklist={checklist} onUnlock={onUnlock} />
          </Columns>
        </>
      )}
    </Loaded>
  );
}

function Room({ day, checklist }: { day: string; checklist: ChecklistView }) {
  return (
    <div ref={useScrollTo<HTMLDivElement>(!nextStep(checklist))}>
      <DayCalls day={day} path={checklist.path} />
    </div>
  );
}

const LACKING: Record<Step, string> = {
  staging: "the staging check has not passed",
  hypothesis: "the prediction is not ready",
  observers: "an observer is needed",
  abort_test: "the stop test has not passed",
};

function Unlock({
  checklist,
  onUnlock,
}: { checklist: ChecklistView } & Pick<ChecklistProps, "onUnlock">) {
  const unlock = useAction("unlock", onUnlock);
  const held = usePulse().data?.hold;
  const step = nextStep(checklist);
  const why = step ? LACKING[step] : held && "runs are frozen";
  const production = checklist.view.drill.environment.tier === "production";
  return (
    <>
      <ErrorNotice error={unlock.error} />
      {why && (
        <p className="muted small">
          To inject a fault is to cause it on purpose. Drillbook does so only once all four steps
          have passed.
        </p>
      )}
      <div className={styles.unlock} data-ready={!why}>
        {!why && (
          <span>
            All four steps have passed. Unlocking starts the run, which injects the faults.
          </span>
        )}
        <Button
          variant={production ? "danger" : "primary"}
          size="large"
          locked={why && `Injection is locked: ${why}.`}
          busy={unlock.isPending}
          onClick={() => unlock.mutate({ checklist: checklist.id, digest: checklist.digest })}
        >
          {production ? "Unlock injection in production" : "Unlock injection"}
        </Button>
      </div>
    </>
  );
}
