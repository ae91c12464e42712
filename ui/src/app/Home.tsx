import { Navigate, useLocation } from "react-router";
import { useCall } from "@/backend";
import { Loaded } from "@/components";
import { paths } from "@/paths";

/** Opens where the team is: its program, its drills, or on first launch the guided practice. */
export function Home() {
  const { pathname, search } = useLocation();
  // The router hears late of a screen that the shell or the reader has already chosen.
  const stillHere = () => (location.hash.slice(1) || "/") === pathname + search;
  return (
    <Loaded query={useCall("first_screen", null)}>
      {(screen) => stillHere() && <Navigate to={paths[screen]} replace />}
    </Loaded>
  );
}
