import { useState } from "react";
import { Card, Page, Sentence, TextField } from "@/components";
import glossary from "../../../../docs/glossary.md?raw";
import styles from "./Glossary.module.css";
import { sectionsOf } from "./sections";

const SECTIONS = sectionsOf(glossary);

export function GlossaryScreen() {
  const [search, setSearch] = useState("");
  const wanted = search.trim().toLowerCase();
  const found = SECTIONS.map(({ title, entries }) => ({
    title,
    entries: entries.filter((entry) => entry.join(" ").toLowerCase().includes(wanted)),
  })).filter(({ entries }) => entries.length > 0);
  return (
    <Page title="Glossary" lead="The words that Drillbook uses, in the order that you meet them.">
      <TextField label="Find a word" type="search" value={search} onChange={setSearch} />
      {found.map(({ title, entries }) => (
        <Card key={title} title={title}>
          <dl className={styles.entries}>
            {entries.map(([word, meaning]) => (
              <div key={word}>
                <dt>{word}</dt>
                <dd>
                  <Sentence>{meaning}</Sentence>
                </dd>
              </div>
            ))}
          </dl>
        </Card>
      ))}
      {found.length === 0 && <p className="muted">No entry has those words.</p>}
    </Page>
  );
}
