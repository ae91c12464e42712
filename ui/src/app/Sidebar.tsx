import type { ReactNode } from "react";
import { Link, useLocation } from "react-router";
import { useCall } from "@/backend";
import { count } from "@/format";
import { paths } from "@/paths";
import { SCREENS } from "./screens";
import styles from "./Sidebar.module.css";

export function Sidebar({ children }: { children?: ReactNode }) {
  const { pathname } = useLocation();
  return (
    <nav className={styles.sidebar} aria-label="Main">
      <p className={styles.brand}>
        <img src="/icon.svg" alt="" />
        Drillbook
      </p>
      <ul>
        {SCREENS.map(({ path, nav }) => {
          if (!nav) return null;
          const here = [path, ...(nav.also ?? [])].some((start) => pathname.startsWith(start));
          return (
            <li key={path}>
              <Link to={path} aria-current={here ? "page" : undefined}>
                <nav.Icon />
                {nav.label}
                {path === paths.findings && <OpenFindings />}
              </Link>
            </li>
          );
        })}
      </ul>
      {children}
    </nav>
  );
}

/** Hidden from screen readers, which would read it as part of the link's name. */
function OpenFindings() {
  const open = useCall("count_findings", null).data;
  return open ? (
    <span className={styles.count} aria-hidden>
      {count(open)}
    </span>
  ) : null;
}
