import { Bot, Eye, PenLine } from "lucide-react";
import { Badge } from "@/components";
import type { AgentMap, MappedDependency, MappedTool, WriteBasis } from "@/generated/api";
import styles from "./AgentDrawing.module.css";

const BASES: Record<WriteBasis, string> = {
  declared: "the drill says so",
  server: "its server says so",
  protocol: "by its method",
  name: "a guess from its name",
};
const UNCALLED_SHOWN = 6;

export function AgentDrawing({
  agent,
  answer,
  map,
}: {
  agent: string;
  answer: string;
  map: AgentMap;
}) {
  const firstStep = (dependency: MappedDependency) =>
    dependency.tools[0]?.steps[0] ?? Number.MAX_SAFE_INTEGER;
  return (
    <div className={styles.drawing}>
      <div className={styles.agent}>
        <h2 className={styles.effect}>
          <Bot /> {agent}
        </h2>
        {answer.trim() && <blockquote>{answer.trim().slice(0, 240)}</blockquote>}
        <p className="muted small">The numbers are the order of its calls.</p>
      </div>
      <ul className={styles.branches}>
        {[...map.dependencies]
          .sort((a, b) => firstStep(a) - firstStep(b))
          .map((dependency) => (
            <Branch key={dependency.name} dependency={dependency} />
          ))}
      </ul>
    </div>
  );
}

function Branch({ dependency: { name, contacted, tools } }: { dependency: MappedDependency }) {
  const called = tools.filter((tool) => tool.calls > 0).length;
  const hidden = tools.length - called - UNCALLED_SHOWN;
  return (
    <li data-used={called > 0}>
      <div className={styles.dependency}>
        <h3>{name}</h3>
        {contacted ? (
          <ul>
            {tools.slice(0, called + UNCALLED_SHOWN).map((tool) => (
              <Tool key={tool.target} name={name} tool={tool} />
            ))}
            {hidden > 0 && <li className="muted small">and {hidden} more that it did not call</li>}
          </ul>
        ) : (
          <p className="muted">
            The agent never contacted it. It may not need it for this task, or may not read its
            variable.
          </p>
        )}
      </div>
    </li>
  );
}

function Tool({ name, tool }: { name: string; tool: MappedTool }) {
  const isTool = tool.target !== name;
  return (
    <li className={styles.tool}>
      <div>
        {isTool ? (
          <code>{tool.route ?? tool.target.slice(name.length + 1)}</code>
        ) : (
          <span>Requests</span>
        )}
        {tool.through.length > 0 && (
          <p className="muted small">through its function {tool.through.join(", ")}</p>
        )}
      </div>
      <span className={styles.steps}>
        {tool.calls === 0 && <span className="muted small">Not called</span>}
        {tool.steps.map((step) => (
          <span key={step} className={styles.step}>
            <span className="visually-hidden">Call </span>
            {step}
          </span>
        ))}
        {tool.calls > tool.steps.length && (
          <span className="muted small">+{tool.calls - tool.steps.length}</span>
        )}
      </span>
      {isTool && (
        <span className={styles.effect}>
          <Badge tone={tool.writes ? "warn" : "neutral"}>
            {tool.writes ? <PenLine /> : <Eye />}
            {tool.writes ? "Writes" : "Reads"}
          </Badge>{" "}
          <span className="muted small">{BASES[tool.basis]}</span>
        </span>
      )}
    </li>
  );
}
