//! One pass as a picture: a lane for each dependency, and a bar for each call.

use super::Tone;
use super::html::{class, escape};

const LABELS: f64 = 110.0;
const TRACK: f64 = 680.0;
const LANE: usize = 26;

pub struct Lanes {
    pub length_ms: f64,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub lane: String,
    pub label: String,
    pub from_ms: f64,
    pub to_ms: f64,
    pub tone: Tone,
    pub faulted: bool,
}

impl Lanes {
    pub(super) fn svg(&self) -> String {
        let x = |ms: f64| LABELS + TRACK * (ms / self.length_ms.max(1.0)).clamp(0.0, 1.0);
        let mut lanes: Vec<&str> = Vec::new();
        let mut bars = String::new();
        for bar in &self.bars {
            if !lanes.contains(&bar.lane.as_str()) {
                lanes.push(&bar.lane);
            }
            let y = lanes.iter().position(|lane| *lane == bar.lane).unwrap_or(0) * LANE + 10;
            let (left, width) = (x(bar.from_ms), (x(bar.to_ms) - x(bar.from_ms)).max(4.0));
            let (tone, label) = (class(bar.tone), escape(&bar.label));
            bars += &format!(
                "<rect class=\"{tone}\" x=\"{left:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"14\" rx=\"2\"><title>{label}</title></rect>\n"
            );
            if bar.faulted {
                bars += &format!(
                    "<path class=\"bad\" d=\"M{:.1} {}h10l-5 7z\"/>\n",
                    left - 3.0,
                    y - 9
                );
            }
        }
        let mut svg = format!(
            "<svg class=\"timeline\" viewBox=\"0 0 800 {}\" role=\"img\" aria-label=\"Calls over time. A triangle marks a fault.\">\n",
            lanes.len() * LANE + 24
        );
        for (index, lane) in lanes.iter().enumerate() {
            let (y, name) = (
                index * LANE + 17,
                escape(&lane.chars().take(15).collect::<String>()),
            );
            svg += &format!(
                "<text y=\"{}\">{name}</text><line x1=\"{LABELS}\" x2=\"{}\" y1=\"{y}\" y2=\"{y}\"/>\n",
                y + 4,
                LABELS + TRACK
            );
        }
        let (y, end) = (
            lanes.len() * LANE + 18,
            crate::story::duration(self.length_ms),
        );
        format!(
            "{svg}{bars}<text x=\"{LABELS}\" y=\"{y}\">0</text><text x=\"{}\" y=\"{y}\" text-anchor=\"end\">{end}</text>\n</svg>",
            LABELS + TRACK
        )
    }
}
