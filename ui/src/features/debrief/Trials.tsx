import { useState } from "react";
import { Link } from "react-router";
import { Card, Stack } from "@/components";
import { duration } from "@/format";
import type { RunView } from "@/generated/api";
import { paths } from "@/paths";
import { Grounded, TrialComparison } from "../connect/TrialComparison";
import { PassPicker } from "../live/PassPicker";
import { Conversation } from "../run/Conversation";
import { howItEnded, passesOf, tellingPass, trialMark, turnsOf } from "../run/passes";
import styles from "./Debrief.module.css";

/** One pass at a time: how it ended, what the agent answered, and how it left the baseline. */
export function Trials({ run }: { run: RunView }) {
  const passes = passesOf(run);
  const [pass, setPass] = useState(() => tellingPass(run));
  const ended = passes.find((candidate) => candidate.number === pass)?.ended;
  const trial = run.judgement.trials.find((result) => result.pass === pass);
  const checks = trial?.checks ?? [];
  const unsourced = checks.flatMap((check) => check.unsourced);
  const turns = turnsOf(run, pass);
  if (passes.length === 0) return null;
  return (
    <Card
      title="What the agent did"
      actions={
        <PassPicker
          run={run}
          passes={passes.map((listed) => listed.number)}
          pass={pass}
          onPick={setPass}
        />
      }
    >
      <p>
        {ended
          ? `The agent ${howItEnded(ended.ending)} after ${duration(ended.at_ms)}.`
          : "Its end was never recorded."}{" "}
        <Link to={paths.live(run.summary.id, { pass })}>Open its timeline</Link>
      </p>
      {turns.length > 0 && (
        <Conversation run={run.summary.id} pass={pass} turns={turns} unsourced={unsourced} />
      )}
      {turns.length === 0 && ended?.answer.trim() && (
        <Stack gap={1}>
          <h3>Its answer{ended.answer_cut && ", as far as the record keeps it"}</h3>
          <blockquote className={styles.answer} tabIndex={0}>
            <Grounded answer={ended.answer.trim()} unsourced={unsourced} />
          </blockquote>
        </Stack>
      )}
      {pass > 0 && run.judgement.baseline && (
        <TrialComparison
          run={run.summary.id}
          pass={pass}
          missed={trial !== undefined && trialMark(trial) === "missed"}
        />
      )}
    </Card>
  );
}
