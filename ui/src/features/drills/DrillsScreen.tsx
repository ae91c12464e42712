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
import type { DrillList, ListedDrill } from "@/generated/api";
import { paths } from "@/paths";
import { DrillRows } from "./DrillRows";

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
  const found = list.drills.filter((it) => mentions(it, search));
  return (
    <Page title="Drills" lead={standing(list)} actions={list.drills.length > 0 && ways}>
      <ErrorNotice error={open.error} />
      {list.folder_problem && (
        <Notice tone="bad" title="The folder cannot be read">
          {list.folder_problem}
        </Notice>
      )}
      {list.drills.length === 0 ? (
        <Empty
          title={list.folder ? "This folder has no drills" : "No drills of your own yet"}
          action={ways}
        >
          Connect an agent and Drillbook proposes its first drills, or open a folder of drill files
          that your team already keeps.
        </Empty>
      ) : (
        <Card
          title="Your drills"
          actions={
            list.drills.length >= SEARCH_FROM && (
              <TextField
                label="Search drills"
                hideLabel
                type="search"
                placeholder="Search drills"
                value={search}
                onChange={setSearch}
              />
            )
          }
        >
          {found.length ? (
            <DrillRows drills={found} />
          ) : (
            <p className="muted">No drill matches. Clear the search.</p>
          )}
        </Card>
      )}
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

function standing({ folder, drills }: DrillList): string {
  if (!folder)
    return "A drill is one file: an agent, the faults that it will meet, and what you predict.";
  const broken = drills.filter((it) => !it.view).length;
  const mend = broken ? ` ${plural(broken, "file needs", "files need")} mending.` : "";
  return `${plural(drills.length - broken, "drill")} in ${folder}.${mend}`;
}
