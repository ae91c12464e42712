import { TriangleAlert } from "lucide-react";
import { Badge } from "@/components";
import type { Tier } from "@/generated/api";
import styles from "./Tier.module.css";

export function TierBadge({ tier, practice }: { tier: Tier; practice: boolean }) {
  if (tier === "production")
    return (
      <Badge tone="bad">
        <TriangleAlert />
        Production
      </Badge>
    );
  return practice ? <Badge>Practice</Badge> : <Badge tone="accent">Staging</Badge>;
}

export function ProductionBanner({ tier, children }: { tier: Tier; children: string }) {
  if (tier !== "production") return null;
  return (
    <div className={styles.banner}>
      <p>
        <TriangleAlert />
        <strong>PRODUCTION</strong>
        {children}
      </p>
    </div>
  );
}
