import { Segmented, Select } from "@/components";
import type { RunView } from "@/generated/api";
import { MARKS } from "../run/OutcomeMark";
import { passName, trialMark } from "../run/passes";

const MOST_SEGMENTS = 7;

interface PassPickerProps {
  run: RunView;
  passes: number[];
  pass: number;
  onPick: (pass: number) => void;
}

export function PassPicker({ run, passes, pass, onPick }: PassPickerProps) {
  const trials = new Map(
    run.judgement.trials.map((trial) => [trial.pass, MARKS[trialMark(trial)]]),
  );
  if (passes.length > MOST_SEGMENTS) {
    const options = passes.map((number) => ({
      value: String(number),
      label: [passName(number), trials.get(number)?.word].filter(Boolean).join(" · "),
    }));
    return (
      <Select
        label="Baseline or trial"
        hideLabel
        options={options}
        value={String(pass)}
        onChange={(picked) => onPick(Number(picked))}
      />
    );
  }
  const options = passes.map((value) => {
    const mark = trials.get(value);
    const icon = mark && (
      <mark.Icon role="img" aria-label={mark.word} strokeWidth={3} color={`var(--${mark.tone})`} />
    );
    return {
      value,
      label: (
        <>
          {passName(value)}
          {icon}
        </>
      ),
    };
  });
  return <Segmented label="Baseline or trial" options={options} value={pass} onChange={onPick} />;
}
