import { Card, Checkbox } from "@/components";
import type { AgentMap } from "@/generated/api";

interface Props {
  map: AgentMap;
  confirmed: string[];
  onChange: (confirmed: string[]) => void;
}

/** Asks about each tool that only its name shows to be a read. */
export function GuessedReads({ map, confirmed, onChange }: Props) {
  const guessed = map.dependencies
    .flatMap(({ tools }) => tools)
    .filter((tool) => tool.calls > 0 && !tool.writes && tool.basis === "name");
  if (guessed.length === 0) return null;
  return (
    <Card title="Do these only read?">
      <p className="muted">
        Their names suggest so. Until you confirm it, a check on what the agent wrote may be
        undecided.
      </p>
      {guessed.map(({ target }) => (
        <Checkbox
          key={target}
          label={`${target} changes nothing`}
          checked={confirmed.includes(target)}
          onChange={(on) =>
            onChange(on ? [...confirmed, target] : confirmed.filter((other) => other !== target))
          }
        />
      ))}
    </Card>
  );
}
