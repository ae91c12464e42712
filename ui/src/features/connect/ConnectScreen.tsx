import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import { Loaded, useKept } from "@/components";
import { Describe } from "./Describe";
import { BLANK } from "./description";
import { Pick, Watching } from "./Pick";
import { Predict } from "./Predict";
import { Written } from "./Written";

/** Connect your agent. The address holds the baseline, the pick and the file, so Back works. */
export function ConnectScreen() {
  const [query, setQuery] = useSearchParams();
  const [description, setDescription] = useKept("connect", BLANK);
  const run = query.get("run");
  const written = query.get("written");
  if (written) return <Written path={written} />;
  if (!run) {
    return (
      <Describe
        description={description}
        refused={query.getAll("refused")}
        onChange={setDescription}
        onStarted={(run) => setQuery({ run })}
      />
    );
  }
  return (
    <Baseline
      run={run}
      pick={query.get("pick")}
      onPick={(pick) => setQuery(pick ? { run, pick } : { run })}
      onWritten={(written) => {
        setDescription(BLANK);
        setQuery({ written }, { replace: true });
      }}
      onBack={description.folder ? (refused) => setQuery({ refused }) : undefined}
    />
  );
}

interface BaselineProps {
  run: string;
  pick: string | null;
  onPick: (pick?: string) => void;
  onWritten: (path: string) => void;
  /** With the hosts that the agent was kept from. */
  onBack?: (refused: string[]) => void;
}

function Baseline({ run, pick, onPick, onWritten, onBack }: BaselineProps) {
  const view = useCall("get_run", { run });
  const proposals = useCall("propose_drills", { run }, { enabled: view.data?.live === false });
  if (view.error) return <Loaded query={view}>{() => null}</Loaded>;
  if (view.data?.live !== false) return <Watching run={run} />;
  const refused = view.data.judgement.refused_hosts ?? [];
  return (
    <Loaded query={proposals}>
      {(all) => {
        const picked = all.proposals.find((offered) => offered.proposal.id === pick);
        return picked ? (
          <Predict
            key={pick}
            run={run}
            all={all}
            picked={picked}
            onWritten={onWritten}
            onBack={() => onPick()}
          />
        ) : (
          <Pick
            run={run}
            all={all}
            onPick={onPick}
            refused={refused}
            onBack={onBack && (() => onBack(refused))}
          />
        );
      }}
    </Loaded>
  );
}
