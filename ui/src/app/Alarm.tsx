import { OctagonAlert } from "lucide-react";
import { useState } from "react";
import { usePulse } from "@/backend";
import { Button } from "@/components";
import styles from "./StopBar.module.css";
import { useLastStop } from "./StopButton";

interface AlarmProps {
  message: string;
  onDealtWith: () => void;
}

/** A stop that was not confirmed, until someone says that they have dealt with it. */
export function useAlarm(): AlarmProps | null {
  const unconfirmed = usePulse().data?.unconfirmed;
  const failed = useLastStop()?.error;
  const [dealtWith, setDealtWith] = useState<unknown[]>([]);
  const onDealtWith = () => setDealtWith([unconfirmed, failed]);
  if (unconfirmed && !dealtWith.includes(unconfirmed)) {
    return { message: `Still there: ${unconfirmed.left.join("; ")}`, onDealtWith };
  }
  return failed && !dealtWith.includes(failed) ? { message: failed.message, onDealtWith } : null;
}

export function Alarm({ message, onDealtWith }: AlarmProps) {
  return (
    <div className={styles.alarm} role="alert">
      <OctagonAlert />
      <div>
        <strong>The stop is NOT confirmed</strong>
        <p>{message}</p>
        <p>End or undo that by hand before you do anything else.</p>
      </div>
      <Button onClick={onDealtWith}>I have dealt with it</Button>
    </div>
  );
}
