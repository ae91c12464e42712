import { Link } from "react-router";
import { useAction } from "@/backend";
import { Card, ErrorNotice, List, TextField, useKept } from "@/components";
import { duration } from "@/format";
import type { Note, RunView } from "@/generated/api";
import { paths } from "@/paths";
import { RaiseButton } from "../findings/RaiseButton";
import { notesOf, passName } from "./passes";

type Pin = Pick<Note, "pass" | "at_ms" | "call">;

/** The run's notes, and a field that adds one at `pin`. */
export function Notes({ run, pin }: { run: RunView; pin?: Pin }) {
  const notes = notesOf(run);
  const [text, setText] = useKept(`note ${run.summary.id}`, "");
  // A note belongs to the moment when someone began to type it.
  const [begun, setBegun] = useKept<Pin | undefined>(`note pin ${run.summary.id}`, undefined);
  const add = useAction("add_note", () => setText(""));
  const { id, opened } = run.summary;
  const where = pin?.call != null ? " to this call" : pin ? " at this moment" : "";
  return (
    <Card title="Notes">
      {notes.length > 0 && (
        <List>
          {notes.map((note, index) => (
            <li key={index}>
              <p>{note.text}</p>
              <p className="muted small">
                {note.by}
                {note.pass !== null && (
                  <>
                    {" · "}
                    <Link to={paths.live(id, { pass: note.pass, call: note.call ?? undefined })}>
                      {passName(note.pass)}
                      {note.at_ms !== null && `, ${duration(note.at_ms)}`}
                    </Link>
                  </>
                )}
              </p>
              {!run.live && opened.purpose !== "baseline" && <RaiseButton run={id} note={note} />}
            </li>
          ))}
        </List>
      )}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const note = {
            pass: null,
            at_ms: null,
            call: null,
            ...begun,
            by: opened.facilitator ?? "Facilitator",
            text,
          };
          if (!add.isPending) add.mutate({ run: id, note });
        }}
      >
        <TextField
          label="Add a note"
          hideLabel
          placeholder={`Add a note${where}…`}
          value={text}
          onChange={(typed) => {
            if (!text) setBegun(pin);
            setText(typed);
          }}
        />
      </form>
      <ErrorNotice error={add.error} />
    </Card>
  );
}
