import { useLocation } from "react-router";
import { LinkButton, Loading, Page } from "@/components";
import { paths } from "@/paths";

/** An address that names no screen. The bare one lasts only until `opening.ts` has chosen. */
export function NoScreen() {
  if (useLocation().pathname === "/") return <Loading />;
  return (
    <Page
      title="There is no such screen"
      actions={
        <LinkButton variant="primary" to={paths.drills}>
          Go to your drills
        </LinkButton>
      }
    />
  );
}
