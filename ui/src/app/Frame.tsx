import { Suspense } from "react";
import { Navigate, Route, Routes, useLocation } from "react-router";
import { Loading } from "@/components";
import { paths } from "@/paths";
import { Crash } from "./Crash";
import styles from "./Frame.module.css";
import { SCREENS } from "./screens";
import { Sidebar } from "./Sidebar";

export function Frame() {
  const { pathname } = useLocation();
  return (
    <div className={styles.frame}>
      <Sidebar />
      <main key={pathname} className={styles.main}>
        <Crash>
          <Suspense fallback={<Loading />}>
            <Routes>
              {SCREENS.map(({ path, View }) => (
                <Route key={path} path={path} element={<View />} />
              ))}
              <Route path="*" element={<Navigate to={paths.drills} replace />} />
            </Routes>
          </Suspense>
        </Crash>
      </main>
    </div>
  );
}
