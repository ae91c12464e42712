import { ChevronLeft, ChevronRight, ZoomIn, ZoomOut } from "lucide-react";
import { Button, Row } from "@/components";
import { pan, type Range, zoom } from "./range";

interface ZoomButtonsProps {
  range: Range;
  zoomed: boolean;
  onZoom: (range: Range) => void;
}

export function ZoomButtons({ range, zoomed, onZoom }: ZoomButtonsProps) {
  const button = (name: string, Icon: typeof ZoomIn, to: Range) => (
    <Button variant="quiet" size="small" aria-label={name} title={name} onClick={() => onZoom(to)}>
      <Icon />
    </Button>
  );
  return (
    <Row gap={1}>
      {zoomed ? (
        <>
          <Button variant="quiet" size="small" onClick={() => onZoom({ from: 0, to: Infinity })}>
            Show all
          </Button>
          {button("Earlier", ChevronLeft, pan(range, -0.5))}
          {button("Later", ChevronRight, pan(range, 0.5))}
        </>
      ) : (
        <span className="muted small">Drag to zoom</span>
      )}
      {button("Zoom out", ZoomOut, zoom(range, 2))}
      {button("Zoom in", ZoomIn, zoom(range, 0.5))}
    </Row>
  );
}
