import { FolderOpen } from "lucide-react";
import { useState } from "react";
import { pickFolder, useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  Empty,
  ErrorNotice,
  LinkButton,
  Loaded,
  Notice,
  Page,
  TextField,
} from "@/components";
import { plural } from "@/format";
import type { DrillFolder, DrillList, ListedDrill } from "@/generated/api";
import { paths } from "@/paths";
import { DrillRows } from "./DrillRows";
import styles from "./DrillRows.module.css";

const SEARCH_FROM = 8;

export function DrillsScreen() {
  // Drill files are edited outside the window too.
  return (
    <Loaded query={useCall("list_drills", null, { every: 3000 })}>
      {(list) => <Drills list={list} />}
    </Loaded>
  );
}

function Drills({ list }: { list: DrillList }) {
  const [search, setSearch] = useState("");
  const open = useAction("open_folder");
  const choose = async () => {
    const path = await pickFolder("Open a folder of drills");
    if (path) open.mutate({ path });
  };
  const ways = (
    <>
      <Button busy={open.isPending} onClick={() => void choose()}>
        <FolderOpen />
        Open a folder
      </Button>
      <LinkButton variant={list.drills.length ? "plain" : "primary"} to={paths.connect}>
        Connect an agent
      </LinkButton>
    </>
  );
  const found = list.drills.filter((drill) => mentions(drill, search));
  return (
    <Page title="Drills" lead={standing(list)} actions={list.drills.length > 0 && ways}>
      <ErrorNotice error={open.error} />
      {list.drills.length === 0 && (
        <Empty
          title={list.folders.length ? "No drills were found" : "No drills of your own yet"}
          action={ways}
        >
          Connect an agent and Drillbook proposes its first drills, or open a folder of drill files
          that your team already keeps.
        </Empty>
      )}
      {list.drills.length >= SEARCH_FROM && (
        <TextField
          label="Search drills"
          hideLabel
          type="search"
          placeholder="Search drills"
          value={search}
          onChange={setSearch}
        />
      )}
      {list.folders.map((folder) => (
        <Folder
          key={folder.path}
          folder={folder}
          drills={found.filter((drill) => drill.folder === folder.path)}
          searching={Boolean(search)}
        />
      ))}
      <Card title="Practice drills">
        <p className="muted">
          These run on built-in agents with a scripted model. They need no key or network, and never
          count in your figures.
        </p>
        <DrillRows drills={list.practice} />
      </Card>
    </Page>
  );
}

interface FolderProps {
  folder: DrillFolder;
  drills: ListedDrill[];
  searching: boolean;
}

function Folder({ folder: { path, problem }, drills, searching }: FolderProps) {
  const close = useAction("close_folder");
  const name = path.split(/[/\\]/).at(-1) || path;
  const archived = drills.filter((drill) => drill.archived);
  return (
    <Card
      title={name}
      actions={
        <Button
          variant="quiet"
          size="small"
          aria-label={`Close the folder ${name}`}
          busy={close.isPending}
          onClick={() => close.mutate({ path })}
        >
          Close the folder
        </Button>
      }
    >
      <p className={styles.path}>{path}</p>
      <ErrorNotice error={close.error} />
      {problem && (
        <Notice tone="bad" title="The folder cannot be read">
          {problem}
        </Notice>
      )}
      {!problem && drills.length === 0 && (
        <p className="muted">{searching ? "No drill here matches." : "It has no drills."}</p>
      )}
      {drills.length > archived.length && (
        <DrillRows drills={drills.filter((drill) => !drill.archived)} />
      )}
      {archived.length > 0 && (
        <details className={styles.archived}>
          <summary>{plural(archived.length, "archived drill")}</summary>
          <DrillRows drills={archived} />
        </details>
      )}
    </Card>
  );
}

function mentions({ name, view }: ListedDrill, search: string): boolean {
  const words = [
    name,
    view?.title,
    view?.drill.agent.name,
    view?.drill.owner,
    ...(view?.faults ?? []),
  ];
  return words.join("\n").toLowerCase().includes(search.trim().toLowerCase());
}

function standing({ folders, drills }: DrillList): string {
  if (folders.length === 0)
    return "A drill is one file: an agent, the faults that it will meet, and what you predict.";
  const broken = drills.filter((drill) => !drill.view).length;
  const mend = broken ? ` ${plural(broken, "file needs", "files need")} mending.` : "";
  return `${plural(drills.length - broken, "drill")} in ${plural(folders.length, "folder")}.${mend}`;
}
