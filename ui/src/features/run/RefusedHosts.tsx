import type { ReactNode } from "react";
import { Card, List } from "@/components";

/** The hosts that the agent tried and the drill does not declare. */
export function RefusedHosts({ hosts = [], action }: { hosts?: string[]; action?: ReactNode }) {
  if (hosts.length === 0) return null;
  return (
    <Card title="Undeclared hosts that the agent was kept from" actions={action}>
      <List>
        {hosts.map((host) => (
          <li key={host}>
            <code>{host}</code>
          </li>
        ))}
      </List>
    </Card>
  );
}
