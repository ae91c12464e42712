import { Page } from "@/components";

export default function DrillsScreen() {
  return <Page title="Drills" />;
}
