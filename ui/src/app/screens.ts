import {
  BookOpen,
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
import type { ComponentType } from "react";
import { ChecklistScreen } from "@/features/checklist/ChecklistScreen";
import { ConnectScreen } from "@/features/connect/ConnectScreen";
import { DebriefScreen } from "@/features/debrief/DebriefScreen";
import { DrillScreen } from "@/features/drills/DrillScreen";
import { DrillsScreen } from "@/features/drills/DrillsScreen";
import { FindingScreen } from "@/features/findings/FindingScreen";
import { FindingsScreen } from "@/features/findings/FindingsScreen";
import { GameDayScreen } from "@/features/game-day/GameDayScreen";
import { GameDaysScreen } from "@/features/game-day/GameDaysScreen";
import { PlanScreen } from "@/features/game-day/PlanScreen";
import { GlossaryScreen } from "@/features/glossary/GlossaryScreen";
import { IncidentsScreen } from "@/features/incidents/IncidentsScreen";
import { LiveScreen } from "@/features/live/LiveScreen";
import { ProgramScreen } from "@/features/program/ProgramScreen";
import { RunsScreen } from "@/features/runs/RunsScreen";
import { ShareScreen } from "@/features/share/ShareScreen";
import { SweepScreen } from "@/features/sweep/SweepScreen";
import { WelcomeScreen } from "@/features/welcome/WelcomeScreen";

export interface Screen {
  path: string;
  View: ComponentType;
  /** Its place in the sidebar. `also` lists other addresses that belong under it. */
  nav?: { label: string; Icon: LucideIcon; also?: string[] };
}

// The sidebar follows this order. None is loaded lazily: React would hold each back for 300 ms.
export const SCREENS: Screen[] = [
  {
    path: "/program",
    View: ProgramScreen,
    nav: { label: "Program", Icon: LayoutDashboard },
  },
  {
    path: "/game-days",
    View: GameDaysScreen,
    nav: { label: "Game days", Icon: CalendarDays },
  },
  { path: "/game-days/plan/:day?", View: PlanScreen },
  { path: "/game-days/:day", View: GameDayScreen },
  {
    path: "/drills",
    View: DrillsScreen,
    nav: { label: "Drills", Icon: FlaskConical, also: ["/checklist", "/connect"] },
  },
  { path: "/drills/edit", View: DrillScreen },
  { path: "/connect", View: ConnectScreen },
  { path: "/checklist", View: ChecklistScreen },
  {
    path: "/findings",
    View: FindingsScreen,
    nav: { label: "Findings", Icon: Flag },
  },
  { path: "/findings/:finding", View: FindingScreen },
  {
    path: "/incidents",
    View: IncidentsScreen,
    nav: { label: "Incidents", Icon: Siren },
  },
  {
    path: "/runs",
    View: RunsScreen,
    nav: { label: "Runs", Icon: History },
  },
  { path: "/runs/:run", View: DebriefScreen },
  { path: "/runs/:run/live", View: LiveScreen },
  { path: "/runs/:run/sweep", View: SweepScreen },
  {
    path: "/share",
    View: ShareScreen,
    nav: { label: "Share", Icon: Share2 },
  },
  {
    path: "/learn",
    View: WelcomeScreen,
    nav: { label: "Learn", Icon: GraduationCap },
  },
  {
    path: "/glossary",
    View: GlossaryScreen,
    nav: { label: "Glossary", Icon: BookOpen },
  },
];
