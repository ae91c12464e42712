import { useCall } from "@/backend";
import { Card } from "@/components";
import { AgentDrawing } from "../connect/AgentDrawing";

/** What the agent called, which is all that a run with no fault has to show. */
export function BaselineCalls({ run }: { run: string }) {
  const seen = useCall("propose_drills", { run }).data;
  return (
    seen && (
      <Card title="What the agent called">
        <AgentDrawing agent={seen.agent} answer="" map={seen.map} />
      </Card>
    )
  );
}
