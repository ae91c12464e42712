export interface Section {
  title: string;
  entries: [word: string, meaning: string][];
}

/** The tables of the manual's glossary, each under its heading. */
export function sectionsOf(markdown: string): Section[] {
  const [, ...parts] = markdown.split(/^## /m);
  return parts.map((part) => {
    const [title = "", ...lines] = part.split(/\r?\n/);
    const [, ...rows] = lines.filter((line) => line.startsWith("| "));
    const cells = rows.map((row) => row.split("|").map((cell) => cell.trim()));
    return { title, entries: cells.map(([, word = "", meaning = ""]) => [word, meaning]) };
  });
}
