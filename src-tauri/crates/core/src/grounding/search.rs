//! Looks for a working of up to three steps that gives a figure.
//!
//! With enough steps any figure can be reached, so a working is weighed against chance: the figures
//! next to this one, as round as it is, are looked for too. The more of them that are reached as
//! well, the less it says that this one was.

use std::sync::LazyLock;

use regex::Regex;

use super::facts::regex;
use super::numbers::{DAY, Number, Unit};

/// How many figures are tried on each side.
const NEIGHBOURS: i32 = 12;
/// The share of them that may be reached too, for a figure still to be in doubt.
const CHANCE: f64 = 0.09;
/// The same when its sentence says that it was worked out.
const CHANCE_WHEN_SAID: f64 = 0.17;
const MOST_OPERANDS: usize = 14;
const MOST_OPERANDS_IN_THREE_STEPS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    None,
    Possible,
    Shown,
}

/// The sentence that a figure stands in.
pub struct Wording<'a> {
    pub sentence: &'a str,
    /// The part of it before the figure.
    pub lead: &'a str,
    pub is_english: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Money,
    Time,
    /// A percentage as what it multiplies by.
    Ratio,
    Quotient,
    /// How two amounts compare. It is only ever the last step, and only to a percentage.
    Share,
}

#[derive(Clone, Copy)]
struct Term {
    amount: f64,
    kind: Kind,
    /// A bit for each operand in it, since a working uses each once.
    operands: u32,
}

static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)(?:\b(?:about|around|roughly|approx\w*|nearly|almost|over|under|than|close to|ca|circa|etwa|rund|environ|unos|cerca de)\.?|[~≈约約])[ *]*$",
    )
});
static WORKED_OUT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)[=×÷≈]|\b(?:total\w*|subtotal|sum|altogether|combined|average\w*|mean|median|remain\w*|leav\w+|sav\w+|difference|works? out|comes? to|that(?:'s| is| makes)|which (?:is|makes)|so|after|including|split|prorated|increase|decrease|up|down|cheaper|each|per|owe|left|in all)\b",
    )
});
/// Numbers that everyone knows, and the words that call for them.
static CONSTANTS: LazyLock<Vec<(Regex, &[f64])>> = LazyLock::new(|| {
    let constants: [(&str, &[f64]); 14] = [
        (
            "months?|monthly|years?|yearly|annual\\w*|monat\\w*|jahr\\w*|mois|an|mes|año|ano|mese|anno",
            &[12.0],
        ),
        ("weeks?|weekly", &[7.0, 52.0]),
        ("(?:a|per|each) day|daily", &[7.0, 24.0, 30.0, 365.0]),
        (
            "(?:an?|per) (?:hour|minute|second)|hourly|mph|km/h",
            &[60.0],
        ),
        (
            "half|halves|double\\w*|twice|both|each way|round.trip",
            &[2.0],
        ),
        ("quarters?|quarterly", &[3.0, 4.0]),
        ("[kmgt]i?b", &[1024.0, 1000.0]),
        (
            "kg|g|grams?|km|litres?|liters?|ml|l|[km]wh|tonnes?",
            &[1000.0],
        ),
        ("miles?|mi|mph|km", &[1.609_344]),
        ("lbs?|pounds?|kg", &[2.204_623]),
        ("feet|ft|met(?:re|er)s?", &[3.280_84]),
        ("inch(?:es)?|cm", &[2.54]),
        ("gallons?", &[3.785_412]),
        ("oz|ounces?", &[28.349_52]),
    ];
    let compile = |(words, amounts)| (regex(&format!(r"(?i)(?:\b|\d)(?:{words})\b")), amounts);
    constants.map(compile).into()
});
static DEGREES: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)°|\d ?[FC]\b|fahrenheit|celsius"));

/// `operands` come likeliest first. `results` are figures that take no further step.
pub fn support(
    figure: &Number,
    wording: &Wording,
    operands: &[Number],
    results: &[f64],
) -> Support {
    let is_said = !wording.is_english || WORKED_OUT.is_match(wording.sentence);
    let terms = terms(figure, wording, operands);
    let is_hedged = HEDGE.is_match(wording.lead);
    let mut targets = Target::each_rounding(figure, is_hedged);
    let note = |targets: &mut [Target], term: Term| {
        if let Some(amount) = term.read_as(figure.unit) {
            targets.iter_mut().for_each(|target| target.note(amount));
        }
    };
    let weigh = |targets: &[Target], steps| {
        let each = targets.iter().map(|target| target.support(steps, is_said));
        each.max().filter(|support| *support > Support::None)
    };

    terms
        .iter()
        .filter(|term| term.operands < 1 << MOST_OPERANDS)
        .for_each(|term| note(&mut targets, *term));
    let is_temperature = figure.unit == Unit::Plain && DEGREES.is_match(wording.sentence);
    let degrees = operands.iter().filter(|_| is_temperature);
    let converted = degrees.flat_map(|degrees| {
        [
            degrees.amount * 1.8 + 32.0,
            (degrees.amount - 32.0).abs() / 1.8,
        ]
    });
    for amount in converted.chain(results.iter().copied()) {
        targets.iter_mut().for_each(|target| target.note(amount));
    }
    if let Some(support) = weigh(&targets, 0) {
        return support;
    }
    let mut one_step = Vec::new();
    combine(&terms, &terms, &mut |term| {
        note(&mut targets, term);
        one_step.extend(Some(term).filter(Term::goes_on));
    });
    if let Some(support) = weigh(&targets, 1) {
        return support;
    }
    // Too many long workings end within a few cents of a round price.
    if figure.unit == Unit::Money && !is_hedged {
        targets.retain(|target| target.tolerance < 0.01 || figure.slack > 0.5);
    }
    let is_likeliest = |term: &Term| {
        term.operands & ((1 << MOST_OPERANDS) - 1) < 1 << MOST_OPERANDS_IN_THREE_STEPS
    };
    let mut two_steps = Vec::new();
    combine(&one_step, &terms, &mut |term| {
        note(&mut targets, term);
        two_steps.extend(Some(term).filter(Term::goes_on).filter(is_likeliest));
    });
    if let Some(support) = weigh(&targets, 2) {
        return support;
    }
    let [terms, one_step] =
        [terms, one_step].map(|all| all.into_iter().filter(is_likeliest).collect::<Vec<_>>());
    combine(&two_steps, &terms, &mut |term| note(&mut targets, term));
    combine(&one_step, &one_step, &mut |term| note(&mut targets, term));
    weigh(&targets, 3).unwrap_or(Support::None)
}

/// Each operand in each form in which a working would use it, then the constants that are called for.
fn terms(figure: &Number, wording: &Wording, operands: &[Number]) -> Vec<Term> {
    let mut terms = Vec::new();
    for (place, operand) in operands.iter().take(MOST_OPERANDS).enumerate() {
        let mut add = |amount, kind| {
            terms.push(Term {
                amount,
                kind,
                operands: 1 << place,
            })
        };
        let ratios = |share: f64| [share, 1.0 + share, (1.0 - share).abs()];
        let amount = operand.amount;
        match (operand.unit, figure.unit) {
            (Unit::Percent, _) => ratios(amount / 100.0)
                .into_iter()
                .for_each(|ratio| add(ratio, Kind::Ratio)),
            (Unit::Time(own), Unit::Time(wanted)) => add(amount * own / wanted, Kind::Time),
            (Unit::Time(own), _) => {
                add(amount, Kind::Time);
                // Rates are by the hour, the day or the month.
                let rate = [30.0 * DAY, DAY]
                    .into_iter()
                    .find(|rate| own >= *rate)
                    .unwrap_or(3_600.0);
                if own != rate {
                    add(amount * own / rate, Kind::Time);
                }
            }
            (Unit::Plain, _) if amount < 1.0 => {
                add(amount, Kind::Plain);
                ratios(amount)
                    .into_iter()
                    .for_each(|ratio| add(ratio, Kind::Ratio));
            }
            (Unit::Plain, _) => add(amount, Kind::Plain),
            (Unit::Money, _) => add(amount, Kind::Money),
        }
    }
    let called_for = CONSTANTS
        .iter()
        .filter(|(words, _)| words.is_match(wording.sentence));
    let constants = called_for.flat_map(|(_, amounts)| amounts.iter());
    // They share a bit: a working takes one at most.
    terms.extend(constants.map(|&amount| Term {
        amount,
        kind: Kind::Plain,
        operands: 1 << MOST_OPERANDS,
    }));
    terms
}

fn combine(these: &[Term], those: &[Term], take: &mut impl FnMut(Term)) {
    use Kind::{Money, Plain, Quotient, Ratio, Share, Time};
    for one in these {
        for other in those
            .iter()
            .filter(|other| one.operands & other.operands == 0)
        {
            let operands = one.operands | other.operands;
            let mut give = |amount, kind| {
                take(Term {
                    amount,
                    kind,
                    operands,
                })
            };
            let (this, that) = (one.amount, other.amount);
            let is_constant =
                one.operands == 1 << MOST_OPERANDS || other.operands == 1 << MOST_OPERANDS;
            let alike = match (one.kind, other.kind) {
                _ if is_constant => None,
                (Ratio, Ratio) => Some(Share),
                // A few things are not added to a price.
                _ if (one.is_few() && other.has_cents()) || (other.is_few() && one.has_cents()) => {
                    None
                }
                (one, other) if one == other => Some(one),
                (Ratio, _) | (_, Ratio) | (Money, Time) | (Time, Money) => None,
                (Plain | Quotient, kind) | (kind, _) => Some(kind),
            };
            if let Some(kind) = alike {
                give(this + that, kind);
                give((this - that).abs(), kind);
                // A change, and a part of the whole.
                give((this - that).abs() / this, Share);
                give((this - that).abs() / that, Share);
                give(this / (this + that), Share);
            }
            match (one.kind, other.kind) {
                (Money, Money) | (Time, Time) | (Quotient, Quotient) => {}
                (Ratio, Ratio) => give(this * that, Share),
                (Ratio, Time) | (Time, Ratio) => {}
                (Ratio, kind) | (kind, Ratio) => give(this * that, kind),
                (Money, _) | (_, Money) => give(this * that, Money),
                _ => give(this * that, Plain),
            }
            for (above, below) in [(one, other), (other, one)] {
                match (above.kind, below.kind) {
                    _ if above.operands == 1 << MOST_OPERANDS => {}
                    (Ratio, _) | (Time, Ratio | Money) | (_, Quotient) => {}
                    // The price before a tax or a discount.
                    (kind, Ratio) if below.amount > 0.5 => give(above.amount / below.amount, kind),
                    (_, Ratio) => {}
                    _ if above.amount < below.amount && below.has_cents() => {
                        give(above.amount / below.amount, Share)
                    }
                    _ => give(above.amount / below.amount, Quotient),
                }
            }
        }
    }
}

impl Term {
    fn goes_on(&self) -> bool {
        self.kind != Kind::Share && self.amount > 0.0 && self.amount.is_finite()
    }

    fn is_few(&self) -> bool {
        self.kind == Kind::Time
            || (self.kind == Kind::Plain && self.amount <= 4.0 && !self.has_cents())
    }

    fn has_cents(&self) -> bool {
        self.kind == Kind::Money || (self.kind != Kind::Time && self.amount.fract() != 0.0)
    }

    fn read_as(self, unit: Unit) -> Option<f64> {
        match (unit, self.kind) {
            (Unit::Percent, Kind::Ratio | Kind::Quotient | Kind::Share) => {
                Some(self.amount * 100.0)
            }
            (Unit::Percent, _)
            | (_, Kind::Share)
            | (Unit::Money, Kind::Ratio | Kind::Time)
            | (Unit::Time(_), Kind::Ratio | Kind::Money) => None,
            _ => Some(self.amount),
        }
    }
}

/// A figure and its neighbours, with how far a result may be from one of them.
struct Target {
    amount: f64,
    /// The place of its last digit that is not a zero.
    step: f64,
    tolerance: f64,
    /// A bit for each neighbour, and in the middle for the figure itself.
    reached: u32,
}

impl Target {
    fn each_rounding(figure: &Number, is_hedged: bool) -> Vec<Self> {
        let amount = figure.amount;
        let is_multiple = |step: &f64| ((amount / step).round() * step - amount).abs() < 1e-9;
        let steps = (-6..12).rev().map(|power| 10_f64.powi(power));
        let step = steps
            .filter(|step| *step <= amount)
            .find(is_multiple)
            .unwrap_or(1.0);
        // The zero of "3.0%" was worked out too.
        let has_decimals = figure.unit != Unit::Money && figure.slack < 0.5;
        let step = if has_decimals {
            step.min(figure.slack * 2.0)
        } else {
            step
        };
        // A small price is not rounded to whole units unless it says so.
        let rounded = match figure.unit {
            Unit::Money if !is_hedged && figure.slack == 0.5 => figure.slack.min(amount * 0.002),
            _ => figure.slack,
        };
        let hedged = is_hedged.then(|| (step / 2.0).max(figure.slack * 2.0).min(amount * 0.05));
        // Whole things are rounded up or down, not to the nearest.
        let is_whole = figure.slack == 0.5 && matches!(figure.unit, Unit::Plain | Unit::Time(_));
        let tolerances = [
            Some(figure.slack.min(0.005)),
            Some(rounded),
            hedged,
            is_whole.then_some(0.99),
        ];
        let target = |tolerance: f64| Self {
            amount,
            step,
            tolerance: tolerance + 1e-9,
            reached: 0,
        };
        tolerances.into_iter().flatten().map(target).collect()
    }

    fn note(&mut self, result: f64) {
        let away = (result - self.amount) / self.step;
        if away.abs() > f64::from(NEIGHBOURS) + 1.0 {
            return;
        }
        for neighbour in [away.floor(), away.ceil()] {
            if neighbour.abs() <= f64::from(NEIGHBOURS)
                && (away - neighbour).abs() * self.step <= self.tolerance
            {
                self.reached |= 1 << (neighbour as i32 + NEIGHBOURS);
            }
        }
    }

    fn support(&self, steps: u32, is_said: bool) -> Support {
        let is_reached = |neighbour: &i32| self.reached & (1 << (neighbour + NEIGHBOURS)) != 0;
        // The one result that gives the figure may give those next to it too, when it is rounded.
        let is_apart = |neighbour: &i32| {
            let away = f64::from(*neighbour) * self.step;
            away.abs() > self.tolerance * 2.0 - 1e-6 && self.amount + away > 0.0
        };
        let neighbours = (-NEIGHBOURS..=NEIGHBOURS)
            .filter(|neighbour| *neighbour != 0)
            .filter(is_apart);
        let chance =
            neighbours.clone().filter(is_reached).count() as f64 / neighbours.count().max(1) as f64;
        let digits = (self.amount / self.step.max(self.tolerance))
            .max(1.0)
            .log10() as u32
            + 1;
        let allowed = if is_said { CHANCE_WHEN_SAID } else { CHANCE };
        // Each step must be paid for with a digit that chance would not have matched.
        let digits_needed = if is_said { [1, 1, 2, 3] } else { [1, 2, 4, 5] };
        let is_loose = steps > 0 && self.tolerance > self.amount * 0.1;
        let is_floored = self.tolerance > 0.9 && self.step <= 1.0;
        if !is_reached(&0) || chance > allowed || digits < digits_needed[steps as usize] || is_loose
        {
            Support::None
        } else if chance == 0.0 && digits >= steps * 2 && !is_floored {
            Support::Shown
        } else {
            Support::Possible
        }
    }
}
