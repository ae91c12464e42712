import { Check, Lock } from "lucide-react";
import { Badge, List, Sentence } from "@/components";
import type { ProductionCondition } from "@/generated/api";
import styles from "./Program.module.css";

export function Conditions({ conditions }: { conditions: ProductionCondition[] }) {
  return (
    <List>
      {conditions.map(({ need, lacks, sentence }) => (
        <li key={need} className={styles.condition}>
          <Badge tone={lacks ? "bad" : "good"}>
            {lacks ? <Lock /> : <Check />}
            {lacks ? "Missing" : "Met"}
          </Badge>
          <span>
            <Sentence>{sentence}</Sentence>
          </span>
        </li>
      ))}
    </List>
  );
}
