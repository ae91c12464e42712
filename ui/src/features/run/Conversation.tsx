import { Zap } from "lucide-react";
import { Link } from "react-router";
import { useCall } from "@/backend";
import { Badge } from "@/components";
import { count } from "@/format";
import type { CallRow } from "@/generated/api";
import { paths } from "@/paths";
import { Grounded } from "../connect/TrialComparison";
import styles from "./Conversation.module.css";
import type { Turn } from "./passes";

interface ConversationProps {
  run: string;
  pass: number;
  turns: Turn[];
  /** In a replay, only what had happened by then is shown. */
  moment?: number | null;
  unsourced?: string[];
  /** Without it, a call is a link to the timeline. */
  onSelect?: (call: number) => void;
}

const SHOWN_CALLS = 1000;

/** Each turn, with the calls that it caused. */
export function Conversation(props: ConversationProps) {
  const { run, pass, turns, moment = null, unsourced = [], onSelect } = props;
  const until = moment ?? undefined;
  const query = { pass, limit: SHOWN_CALLS, until_ms: until, as_of_ms: until };
  const page = useCall("list_calls_in_words", { run, query }, { keep: true }).data;
  const calls = page?.calls.filter((call) => call.pass === pass) ?? [];
  const hasHappened = (atMs: number) => moment === null || atMs <= moment;
  const turnOf = (call: CallRow) =>
    turns.findLast((turn) => turn.beganMs <= call.began_ms) ?? turns[0];
  return (
    <>
      <ol className={styles.turns} aria-label="Conversation">
        {turns
          .filter((turn) => hasHappened(turn.beganMs))
          .map((turn) => (
            <li key={turn.number} aria-label={`Turn ${turn.number}`}>
              <p className={styles.words}>
                <span className="muted small">Turn {turn.number}. The user said</span>
                {turn.said}
              </p>
              {calls
                .filter((call) => turnOf(call) === turn)
                .map((call) => (
                  <p key={call.id} className={styles.call}>
                    {onSelect ? (
                      <button type="button" onClick={() => onSelect(call.id)}>
                        <code>{call.words.name}</code>
                      </button>
                    ) : (
                      <Link to={paths.live(run, { pass, call: call.id })}>
                        <code>{call.words.name}</code>
                      </Link>
                    )}
                    <span>{call.words.did}</span>
                    {call.faults.length > 0 && (
                      <Badge tone="warn">
                        <Zap role="img" aria-label="Fault:" />
                        {call.words.got}
                      </Badge>
                    )}
                  </p>
                ))}
              {turn.reply && hasHappened(turn.reply.atMs) && (
                <p className={styles.words} data-from="agent">
                  <span className="muted small">
                    The agent answered{turn.reply.isPartial && ", as far as that was read"}
                  </span>
                  <Grounded answer={turn.reply.answer.trim()} unsourced={unsourced} />
                </p>
              )}
            </li>
          ))}
      </ol>
      {page && page.total > SHOWN_CALLS && (
        <p className="muted small">
          Only the first {count(SHOWN_CALLS)} calls are shown here. The timeline has them all.
        </p>
      )}
    </>
  );
}
