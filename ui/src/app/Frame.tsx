import { Route, Routes, useLocation } from "react-router";
import { useHeartbeat, usePulse } from "@/backend";
import { DialogStop } from "@/components";
import { useAutomaticSync } from "@/features/share/useAutomaticSync";
import { Crash } from "./Crash";
import styles from "./Frame.module.css";
import { NoScreen } from "./NoScreen";
import { SCREENS } from "./screens";
import { Sidebar } from "./Sidebar";
import { StopBar } from "./StopBar";
import { StopButton } from "./StopButton";

const DIALOG_STOP = <StopButton />;

export function Frame() {
  useHeartbeat();
  useAutomaticSync();
  const live = usePulse().data?.live ?? [];
  const { pathname } = useLocation();
  return (
    <DialogStop value={live.length > 0 && DIALOG_STOP}>
      <div className={styles.frame} data-production={live.some((run) => run.tier === "production")}>
        <Sidebar />
        <StopBar />
        <main key={pathname} className={styles.main}>
          <Crash>
            <Routes>
              {SCREENS.map(({ path, View }) => (
                <Route key={path} path={path} element={<View />} />
              ))}
              <Route path="*" element={<NoScreen />} />
            </Routes>
          </Crash>
        </main>
      </div>
    </DialogStop>
  );
}
