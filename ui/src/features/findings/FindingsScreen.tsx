import { X } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import {
  Button,
  Card,
  Empty,
  LinkButton,
  Loaded,
  Page,
  Row,
  Segmented,
  Select,
  TextField,
} from "@/components";
import { count, plural } from "@/format";
import type { FindingList, FindingState } from "@/generated/api";
import { paths } from "@/paths";
import { filterOf, LINKED, ORDERS, VIEWS } from "./filter";
import { FindingTable } from "./FindingTable";
import { SEVERITIES } from "./words";

const PAGE = 50;

export function FindingsScreen() {
  const [params] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  const [typed, setTyped] = useState("");
  const search = useDeferredValue(typed);
  const query = useCall("list_findings", { ...filterOf(params), search, limit }, { keep: true });
  return (
    <Page title="Findings" lead={query.data && standing(query.data)}>
      <Loaded query={query}>
        {(list) =>
          list.recorded === 0 ? (
            <Empty
              title="No findings yet"
              action={
                <LinkButton variant="primary" to={paths.drills}>
                  Choose a drill
                </LinkButton>
              }
            >
              A broken prediction opens a finding, and so can a surprise or an observer's note.
            </Empty>
          ) : (
            <Card>
              <Filters list={list} search={typed} onSearch={setTyped} />
              {list.total > 0 ? (
                <FindingTable findings={list.findings} />
              ) : (
                <p className="muted">No finding fits. Choose “All”, or clear a filter.</p>
              )}
              {list.total > list.findings.length && (
                <Button busy={query.isPlaceholderData} onClick={() => setLimit(limit * 4)}>
                  Show more of the {count(list.total)}
                </Button>
              )}
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function standing({ in_state: { open = 0, fixed = 0 } }: FindingList): string {
  const waiting = [
    open > 0 && `${plural(open, "finding awaits", "findings await")} a fix.`,
    fixed > 0 && `${plural(fixed, "fix awaits its", "fixes await their")} re-drill.`,
  ];
  return waiting.filter(Boolean).join(" ") || "Nothing awaits a fix or a re-drill.";
}

interface FiltersProps {
  list: FindingList;
  search: string;
  onSearch: (search: string) => void;
}

function Filters({ list, search, onSearch }: FiltersProps) {
  const [params, setParams] = useSearchParams();
  const set = (name: string) => (value: string) => {
    const next = new URLSearchParams(params);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  };
  const held = (states: FindingState[]) =>
    states.reduce((sum, it) => sum + (list.in_state[it] ?? 0), 0);
  const views = VIEWS.map((it) => ({
    value: it.value,
    label: `${it.label} (${count(held(it.states))})`,
  }));
  const choices = [
    ["severity", "Severity", [{ value: "", label: "Any severity" }, ...SEVERITIES]],
    ["owner", "Owner", ["", ...list.owners].map((it) => ({ value: it, label: it || "Any owner" }))],
    ["sort", "Order", ORDERS],
  ] as const;
  return (
    <>
      <Row>
        <Segmented
          label="State"
          options={views}
          value={params.get("view") ?? "todo"}
          onChange={set("view")}
        />
      </Row>
      <Row>
        <TextField
          label="Search"
          hideLabel
          type="search"
          placeholder="Search"
          value={search}
          onChange={onSearch}
        />
        {choices.map(([name, label, options]) => (
          <Select<string>
            key={name}
            label={label}
            hideLabel
            options={options}
            value={params.get(name) ?? options[0]?.value ?? ""}
            onChange={set(name)}
          />
        ))}
        {[...params].map(([name, value]) => {
          const words = LINKED[name]?.(value);
          return (
            words && (
              <Button
                key={name}
                size="small"
                aria-label={`${words}: clear`}
                onClick={() => set(name)("")}
              >
                {words} <X />
              </Button>
            )
          );
        })}
      </Row>
    </>
  );
}
