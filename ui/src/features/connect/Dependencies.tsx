import { FileInput, Plus, Radar, ScanSearch, Trash2 } from "lucide-react";
import { type Dispatch, type SetStateAction, useState } from "react";
import { pickFile, useAction, useCall } from "@/backend";
import { Button, Card, ErrorNotice, Notice, Row, Select, Sentence, TextField } from "@/components";
import type { DependencyDraft, Protocol } from "@/generated/api";
import styles from "./Connect.module.css";
import { BLANK_LINK, type Description, withLinks } from "./description";
import { StandInField } from "./StandInField";
import { NoHostTried, TriedHosts } from "./TriedHosts";

interface Kind {
  value: Protocol;
  label: string;
  address: string;
  variable: string;
}

/** Each kind of dependency, with examples of where it is found. */
function useKinds(): Kind[] {
  const providers = useCall("list_model_providers", null).data ?? [];
  return [
    {
      value: "mcp",
      label: "MCP server",
      address: "http://localhost:8080/mcp",
      variable: "PAYMENTS_URL",
    },
    ...providers.map(({ protocol, name, address, variable }) => ({
      value: protocol,
      label: `${name} model API`,
      address,
      variable,
    })),
    { value: "http", label: "HTTP API", address: "http://localhost:8080", variable: "CRM_URL" },
    { value: "a2a", label: "A2A agent", address: "http://localhost:9999", variable: "PEER_URL" },
    { value: "tcp", label: "TCP service", address: "localhost:5432", variable: "DB_ADDRESS" },
  ];
}

interface Props {
  description: Description;
  refused: string[];
  onChange: Dispatch<SetStateAction<Description>>;
}

export function Dependencies({ description, refused, onChange }: Props) {
  const { folder, command, links, mcp_config } = description;
  const guess = useAction("guess_links", (found) =>
    onChange((current) => withLinks(current, found.links)),
  );
  const discover = useAction("discover_hosts");
  const load = useAction("import_mcp_config", (found) =>
    onChange((current) => withLinks({ ...current, mcp_config: found.path }, found.links, true)),
  );
  const browse = async () => {
    const path = await pickFile("The MCP configuration file", ["json", "jsonc", "toml"]);
    if (path) load.mutate({ folder, path });
  };
  const unimported = guess.data?.configs.filter((config) => config !== mcp_config) ?? [];
  return (
    <Card
      title="What it calls"
      actions={
        <>
          <Button
            busy={discover.isPending}
            onClick={() => discover.mutate({ folder, connection: description })}
          >
            <Radar />
            See where it goes
          </Button>
          <Button busy={guess.isPending} onClick={() => guess.mutate({ folder, command })}>
            <ScanSearch />
            Find in its code
          </Button>
          <Button busy={load.isPending} onClick={() => void browse()}>
            <FileInput />
            Import MCP configuration
          </Button>
        </>
      }
    >
      <p className="muted">
        Drillbook gives the agent the proxy's address for each of these, and passes its calls on to
        the real one. To see where the agent goes, Drillbook starts it with no network.
      </p>
      <ErrorNotice error={discover.error ?? guess.error ?? load.error} />
      <NoHostTried discovery={discover.data} />
      <TriedHosts
        hosts={[...refused, ...(discover.data?.hosts ?? [])]}
        links={links}
        onAdd={(link) => onChange((described) => withLinks(described, [link]))}
      />
      {guess.data?.links.length === 0 && unimported.length === 0 && (
        <Notice tone="neutral">
          Drillbook found no script there that reads an address from a variable. Check the command
          and its folder, or add the dependencies below.
        </Notice>
      )}
      {unimported.map((path) => (
        <Notice
          key={path}
          action={
            <Button size="small" onClick={() => load.mutate({ folder, path })}>
              Import {path}
            </Button>
          }
        >
          The folder has an MCP configuration.
        </Notice>
      ))}
      {load.data?.notes.map((note) => (
        <Notice key={note} tone="neutral">
          <Sentence>{note}</Sentence>
        </Notice>
      ))}
      {mcp_config && (
        <TextField
          label={`The variable that tells the agent where ${mcp_config} is`}
          hint="The agent gets a rewritten copy, and your file is not changed. Leave this empty if its command names the file, or if it does not read the file."
          placeholder="MCP_CONFIG"
          value={description.mcp_config_variable}
          onChange={(mcp_config_variable) =>
            onChange((current) => ({ ...current, mcp_config_variable }))
          }
        />
      )}
      {links.length > 0 && (
        <ul className={styles.rows}>
          {links.map((link, index) => (
            <li key={link.key}>
              <LinkFields
                link={link}
                title={link.name || `Dependency ${index + 1}`}
                onChange={(change) =>
                  onChange((current) => ({
                    ...current,
                    links: current.links.flatMap((one) =>
                      one.key !== link.key ? one : change ? { ...one, ...change } : [],
                    ),
                  }))
                }
              />
            </li>
          ))}
        </ul>
      )}
      <Row>
        <Button onClick={() => onChange((current) => withLinks(current, [BLANK_LINK]))}>
          <Plus />
          Add a dependency
        </Button>
      </Row>
    </Card>
  );
}

interface LinkProps {
  link: DependencyDraft;
  title: string;
  /** With nothing, it is removed. */
  onChange: (change?: Partial<DependencyDraft>) => void;
}

function LinkFields({ link, title, onChange }: LinkProps) {
  const kinds = useKinds();
  const example = kinds.find((kind) => kind.value === link.protocol);
  const text = (key: "name" | "address" | "command" | "variable") => ({
    value: link[key],
    onChange: (value: string) => onChange({ [key]: value }),
    spellCheck: false,
  });
  // Fixed at first, so that the field stays while it is emptied and typed again.
  const [isBuiltIn] = useState(Boolean(link.built_in));
  const variables = Object.keys(link.env);
  const stdio =
    link.protocol === "mcp"
      ? "With no address, it speaks on stdio."
      : "With ${port} here and in its address.";
  return (
    <div role="group" aria-label={title} className={styles.link}>
      <TextField label="Name" required {...text("name")} />
      <Select
        label="Kind"
        options={kinds}
        value={link.protocol}
        onChange={(protocol) => onChange({ protocol })}
      />
      {isBuiltIn ? (
        <TextField
          label="The address built into the agent"
          required
          spellCheck={false}
          value={link.built_in ?? ""}
          onChange={(built_in) => onChange({ built_in })}
        />
      ) : (
        <TextField
          label="The variable that the agent reads"
          placeholder={example?.variable}
          {...text("variable")}
        />
      )}
      <Button variant="quiet" aria-label={`Remove ${title}`} onClick={() => onChange()}>
        <Trash2 />
      </Button>
      <TextField
        label={isBuiltIn ? "Where that should lead" : "Its real address"}
        placeholder={example?.address}
        {...text("address")}
      />
      <TextField
        label="Its command, if Drillbook should start it"
        hint={variables.length ? `With ${variables.join(", ")}` : stdio}
        {...text("command")}
      />
      {link.protocol !== "tcp" && (
        <StandInField
          protocol={link.protocol}
          entries={link.stand_in ?? ""}
          onChange={(stand_in) => onChange({ stand_in })}
        />
      )}
    </div>
  );
}
