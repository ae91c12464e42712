import {
  CalendarDays,
  Flag,
  FlaskConical,
  GraduationCap,
  History,
  LayoutDashboard,
  type LucideIcon,
  Share2,
  Siren,
} from "lucide-react";
import { type ComponentType, lazy } from "react";

export interface Screen {
  path: string;
  /** Loaded on first use, so that a screen costs nothing at start-up. */
  View: ComponentType;
  /** Its place in the sidebar. `also` lists other addresses that belong under it. */
  nav?: { label: string; Icon: LucideIcon; also?: string[] };
}

// The sidebar follows this order.
export const SCREENS: Screen[] = [
  // Program
  {
    path: "/program",
    View: lazy(() => import("@/features/program/ProgramScreen")),
    nav: { label: "Program", Icon: LayoutDashboard },
  },

  // Game days
  {
    path: "/game-days",
    View: lazy(() => import("@/features/game-day/GameDaysScreen")),
    nav: { label: "Game days", Icon: CalendarDays },
  },
  { path: "/game-days/plan/:day?", View: lazy(() => import("@/features/game-day/PlanScreen")) },
  { path: "/game-days/:day", View: lazy(() => import("@/features/game-day/GameDayScreen")) },

  // Drills
  {
    path: "/drills",
    View: lazy(() => import("@/features/drills/DrillsScreen")),
    nav: { label: "Drills", Icon: FlaskConical, also: ["/checklist", "/connect"] },
  },

  { path: "/connect", View: lazy(() => import("@/features/connect/ConnectScreen")) },
  { path: "/checklist", View: lazy(() => import("@/features/checklist/ChecklistScreen")) },

  // Findings and incidents
  {
    path: "/findings",
    View: lazy(() => import("@/features/findings/FindingsScreen")),
    nav: { label: "Findings", Icon: Flag },
  },
  { path: "/findings/:finding", View: lazy(() => import("@/features/findings/FindingScreen")) },
  {
    path: "/incidents",
    View: lazy(() => import("@/features/incidents/IncidentsScreen")),
    nav: { label: "Incidents", Icon: Siren },
  },

  // The record
  {
    path: "/runs",
    View: lazy(() => import("@/features/runs/RunsScreen")),
    nav: { label: "Runs", Icon: History },
  },
  { path: "/runs/:run", View: lazy(() => import("@/features/debrief/DebriefScreen")) },
  { path: "/runs/:run/live", View: lazy(() => import("@/features/live/LiveScreen")) },
  {
    path: "/share",
    View: lazy(() => import("@/features/share/ShareScreen")),
    nav: { label: "Share", Icon: Share2 },
  },

  // Learn
  {
    path: "/learn",
    View: lazy(() => import("@/features/welcome/WelcomeScreen")),
    nav: { label: "Learn", Icon: GraduationCap },
  },
];
