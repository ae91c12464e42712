import { Navigate } from "react-router";
import { useCall } from "@/backend";
import { Loaded } from "@/components";
import { paths } from "@/paths";

/** Opens where the team is: its program, its drills, or on first launch the guided practice. */
export function Home() {
  return (
    <Loaded query={useCall("first_screen", null)}>
      {(screen) => <Navigate to={paths[screen]} replace />}
    </Loaded>
  );
}
