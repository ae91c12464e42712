import { useCall } from "@/backend";
import { Card, Loaded, Sentence } from "@/components";
import { CopyButton } from "./CopyButton";
import styles from "./GameDay.module.css";

/** The brief is plain text, for an email. Here each later paragraph's first line is its heading. */
export function Brief({ day }: { day: string }) {
  const brief = useCall("get_game_day_brief", { day });
  return (
    <Card
      title="The brief"
      actions={brief.data && <CopyButton what="the brief" text={brief.data} />}
    >
      <Loaded query={brief}>
        {(text) => (
          <div className={styles.brief}>
            {text
              .trim()
              .split("\n\n")
              .slice(1)
              .map((paragraph, index) => (
                <Paragraph key={index} text={paragraph} />
              ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

const HEADINGS = ["Agenda", "Roles", "Ground rules"];

function Paragraph({ text }: { text: string }) {
  const [first = "", ...lines] = text.split("\n");
  if (!HEADINGS.includes(first)) return <p>{text}</p>;
  return (
    <section>
      <h3>{first}</h3>
      {lines.map((line, index) => (
        <p key={index} className={line.startsWith(" ") ? styles.detail : undefined}>
          <Sentence>{line.trim().replace(/^- /, "• ")}</Sentence>
        </p>
      ))}
    </section>
  );
}
