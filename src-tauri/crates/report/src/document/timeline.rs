//! One pass as a picture: a lane for each dependency, and a bar for each call.

use serde_json::{Value, json};

use super::Tone;
use super::html::class;

const LABELS: u16 = 110;
const TRACK: u16 = 680;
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
    /// Where `timeline.html` draws each thing.
    pub(super) fn layout(&self) -> Value {
        let share = |ms: f64| (ms / self.length_ms.max(1.0)).clamp(0.0, 1.0);
        let x = |ms: f64| f64::from(LABELS) + f64::from(TRACK) * share(ms);
        let (mut names, mut bars) = (Vec::<&str>::new(), Vec::new());
        for bar in &self.bars {
            let lane = names.iter().position(|name| *name == bar.lane);
            let lane = lane.unwrap_or_else(|| {
                names.push(&bar.lane);
                names.len() - 1
            });
            let left = x(bar.from_ms);
            bars.push(json!({
                "tone": class(bar.tone),
                "label": bar.label,
                "top": lane * LANE,
                "left": format!("{left:.1}"),
                "width": format!("{:.1}", (x(bar.to_ms) - left).max(4.0)),
                "fault_left": bar.faulted.then(|| format!("{:.1}", left - 3.0)),
            }));
        }
        let lanes = names.iter().enumerate().map(|(lane, name)| {
            json!({"top": lane * LANE, "name": name.chars().take(15).collect::<String>()})
        });
        json!({
            "left": LABELS,
            "right": LABELS + TRACK,
            "height": names.len() * LANE,
            "length": crate::story::duration(self.length_ms),
            "lanes": lanes.collect::<Value>(),
            "bars": bars,
        })
    }
}
