import { LoaderCircle, Lock } from "lucide-react";
import { type ComponentProps, useId } from "react";
import { Link } from "react-router";
import styles from "./Button.module.css";

interface Look {
  /** A screen has one `primary` button: its next action. */
  variant?: "primary" | "plain" | "quiet" | "danger";
  size?: "small" | "large";
}

interface ButtonProps extends Look, Omit<ComponentProps<"button">, "className"> {
  busy?: boolean;
  /** Why it cannot be used. This is shown beside it, and it stays in the tab order. */
  locked?: string | false | null;
}

export function Button({
  variant = "plain",
  size,
  busy,
  locked,
  children,
  onClick,
  ...rest
}: ButtonProps) {
  const why = useId();
  const inert = Boolean(busy || locked);
  const acts = busy !== undefined || rest.type === "submit";
  return (
    <>
      {locked && (
        <span id={why} className={styles.why}>
          {locked}
        </span>
      )}
      <button
        type="button"
        className={styles.button}
        data-variant={variant}
        data-size={size}
        aria-disabled={inert || undefined}
        aria-describedby={locked ? why : undefined}
        onClick={(event) => {
          // By a double click's second half, the button under it may be the next step's.
          if (inert || (acts && event.detail > 1)) event.preventDefault();
          else onClick?.(event);
        }}
        {...rest}
      >
        {busy ? <LoaderCircle className={styles.spin} /> : locked && <Lock />}
        {children}
      </button>
    </>
  );
}

export function LinkButton({
  variant = "plain",
  size,
  ...link
}: Look & ComponentProps<typeof Link>) {
  return <Link className={styles.button} data-variant={variant} data-size={size} {...link} />;
}
