import { useCall } from "@/backend";
import { Button, ErrorNotice, Notice } from "@/components";
import type { Discovery, DependencyDraft } from "@/generated/api";

interface Props {
  hosts: string[];
  links: DependencyDraft[];
  onAdd: (link: DependencyDraft) => void;
}

/** Offers each host that the agent tried. None is called until a person adds it. */
export function TriedHosts({ hosts, links, onAdd }: Props) {
  const offers = useCall(
    "links_for_hosts",
    { hosts, links },
    { keep: true, enabled: hosts.length > 0 },
  );
  const providers = useCall("list_model_providers", null).data ?? [];
  if (hosts.length === 0) return null;
  return (
    <>
      <ErrorNotice error={offers.error} />
      {offers.data?.map((link) => {
        const provider = providers.find(({ protocol }) => protocol === link.protocol);
        return (
          <Notice
            key={link.built_in}
            action={
              <Button size="small" aria-label={`Add ${link.built_in}`} onClick={() => onAdd(link)}>
                Add
              </Button>
            }
          >
            The agent tried to reach <code>{link.built_in}</code>
            {provider && ` (${provider.name} model API)`}. It was not contacted.
          </Notice>
        );
      })}
    </>
  );
}

export function NoHostTried({ discovery }: { discovery?: Discovery }) {
  if (discovery?.hosts.length !== 0) return null;
  return (
    <Notice tone="neutral">
      The agent was not seen to try any host. It may need a task, or a variable such as its key.
      {discovery.errors && <pre>{discovery.errors}</pre>}
    </Notice>
  );
}
