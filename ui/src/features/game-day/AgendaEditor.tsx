import { ArrowUp, Plus, X } from "lucide-react";
import { useState } from "react";
import { useCall } from "@/backend";
import { Badge, Button, Card, Dialog, List, Loaded, Row } from "@/components";
import type { AgendaItem, ListedDrill } from "@/generated/api";
import styles from "./GameDay.module.css";

interface AgendaEditorProps {
  agenda: AgendaItem[];
  /** This many items at the top have been run or skipped, and stay as they are. */
  decided: number;
  onChange: (agenda: AgendaItem[]) => void;
}

const PROPOSED_SHOWN = 3;

export function AgendaEditor({ agenda, decided, onChange }: AgendaEditorProps) {
  const [picking, setPicking] = useState(false);
  const proposals = useCall("propose_agenda", {}).data ?? [];
  const proposed = proposals.flatMap(({ path, ...item }) => (path ? [{ ...item, path }] : []));
  const isLeftOut = ({ path, finding }: AgendaItem) =>
    !agenda.some((item) => item.path === path && item.finding === finding);
  const without = (index: number) => agenda.filter((_, at) => at !== index);
  const earlier = (item: AgendaItem, index: number) => {
    const rest = without(index);
    return [...rest.slice(0, index - 1), item, ...rest.slice(index - 1)];
  };
  return (
    <Card
      title="Agenda"
      actions={
        <Button size="small" onClick={() => setPicking(true)}>
          <Plus />
          Add a drill
        </Button>
      }
    >
      {!agenda.length && <p className="muted">Add the drills to run, the most feared first.</p>}
      <List>
        {agenda.map((item, index) => (
          <li key={index} className={styles.line}>
            <span>
              {index + 1}. {item.title} {item.finding && <Badge>Re-drill</Badge>}
            </span>
            <Row gap={1}>
              {index > decided && (
                <Button
                  variant="quiet"
                  size="small"
                  aria-label={`Move ${item.title} earlier`}
                  onClick={() => onChange(earlier(item, index))}
                >
                  <ArrowUp />
                </Button>
              )}
              {index >= decided && (
                <Button
                  variant="quiet"
                  size="small"
                  aria-label={`Remove ${item.title}`}
                  onClick={() => onChange(without(index))}
                >
                  <X />
                </Button>
              )}
            </Row>
          </li>
        ))}
      </List>
      <Choices
        title="Proposed"
        choices={proposed.filter(isLeftOut).slice(0, PROPOSED_SHOWN)}
        onPick={(item) => onChange([...agenda, item])}
      />
      {picking && (
        <DrillPicker
          proposed={proposed}
          onClose={() => setPicking(false)}
          onPick={(item) => {
            onChange([...agenda, item]);
            setPicking(false);
          }}
        />
      )}
    </Card>
  );
}

type Choice = AgendaItem & { why?: string };

function DrillPicker({
  proposed,
  onPick,
  onClose,
}: {
  proposed: Choice[];
  onPick: (item: AgendaItem) => void;
  onClose: () => void;
}) {
  const drills = useCall("list_drills", null);
  return (
    <Dialog title="Add a drill" onClose={onClose}>
      <Loaded query={drills}>
        {({ drills, practice }) => (
          <>
            <Choices title="Proposed" choices={proposed} onPick={onPick} />
            <Choices title="Your drills" choices={drills.flatMap(choiceOf)} onPick={onPick} />
            {!drills.length && (
              <p className="muted">To add your own, open their folder on the Drills screen.</p>
            )}
            <Choices title="Practice" choices={practice.flatMap(choiceOf)} onPick={onPick} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function choiceOf({ view, path }: ListedDrill): Choice[] {
  return view ? [{ drill: view.drill.id, title: view.title, path, finding: null }] : [];
}

interface ChoicesProps {
  title: string;
  choices: Choice[];
  onPick: (item: AgendaItem) => void;
}

function Choices({ title, choices, onPick }: ChoicesProps) {
  if (!choices.length) return null;
  return (
    <section>
      <h3>{title}</h3>
      <List>
        {choices.map(({ why, ...item }, index) => (
          <li key={index} className={styles.line}>
            <div>
              {item.title}
              {why && <div className="muted small">{why}</div>}
            </div>
            <Button size="small" aria-label={`Add ${item.title}`} onClick={() => onPick(item)}>
              Add
            </Button>
          </li>
        ))}
      </List>
    </section>
  );
}
