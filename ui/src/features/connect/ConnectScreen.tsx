import { useState } from "react";
import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import { Loaded } from "@/components";
import { Describe } from "./Describe";
import { BLANK } from "./description";
import { Pick, Watching } from "./Pick";
import { Predict } from "./Predict";

/** Connect your agent. The address holds the baseline and the drill picked, so Back works. */
export function ConnectScreen() {
  const [query, setQuery] = useSearchParams();
  const [description, setDescription] = useState(BLANK);
  const run = query.get("run");
  if (!run) {
    return (
      <Describe
        description={description}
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
      onBack={description.folder ? () => setQuery({}) : undefined}
    />
  );
}

interface BaselineProps {
  run: string;
  pick: string | null;
  onPick: (pick?: string) => void;
  onBack?: () => void;
}

function Baseline({ run, pick, onPick, onBack }: BaselineProps) {
  const view = useCall("get_run", { run });
  const proposals = useCall("propose_drills", { run }, { enabled: view.data?.live === false });
  if (view.error) return <Loaded query={view}>{() => null}</Loaded>;
  if (view.data?.live !== false) return <Watching run={run} />;
  return (
    <Loaded query={proposals}>
      {(all) => {
        const picked = all.proposals.find((it) => it.proposal.id === pick);
        return picked ? (
          <Predict key={pick} run={run} all={all} picked={picked} onBack={() => onPick()} />
        ) : (
          <Pick run={run} all={all} onPick={onPick} onBack={onBack} />
        );
      }}
    </Loaded>
  );
}
