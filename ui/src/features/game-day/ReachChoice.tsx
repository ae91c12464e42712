import { Segmented } from "@/components";
import type { SeriesReach } from "@/generated/api";

const REACHES = [
  { value: "this_day", label: "This day only" },
  { value: "this_and_later_days", label: "This and later days" },
] as const;

interface ReachChoiceProps {
  value: SeriesReach;
  onChange: (reach: SeriesReach) => void;
}

/** Which days of a series a change is for. */
export function ReachChoice(props: ReachChoiceProps) {
  return <Segmented label="Which days" options={REACHES} {...props} />;
}
