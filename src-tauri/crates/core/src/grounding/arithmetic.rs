//! Facts that follow from others by simple arithmetic.
//!
//! With enough operands any number can be reached, so they are kept few: the figures that the
//! answer itself shows, or those of one small source. What these rules leave goes to `search` and
//! `schedule`.

use std::collections::BTreeSet;
use std::ops::Range;

use super::calendar::Date;
use super::facts::{Fact, Value, before};
use super::given::Given;
use super::numbers::{DAY, Number, Unit};
use super::schedule;
use super::search::{self, Support, Wording};
use super::tables::Summaries;

const MOST_OPERANDS: usize = 24;
/// Every subset of the figures just before a total is tried.
const MOST_ADDENDS: usize = 8;
const MOST_DATES: usize = 12;
/// No working is looked for past so many facts with no source.
const MOST_DOUBTS: usize = 60;

/// Where the answer claims something that is neither given nor shown to follow from what is.
pub fn unexplained(
    answer: &str,
    is_english: bool,
    facts: &[Fact],
    given: &Given,
) -> Vec<(Range<usize>, Support)> {
    let (mut known, mut doubtful): (Vec<_>, Vec<_>) = facts
        .iter()
        .partition(|fact| !fact.is_claim || given.has(&fact.value));
    let untried = doubtful.split_off(doubtful.len().min(MOST_DOUBTS));
    let small_sources = small_sources(given);
    let support = |known: &mut Vec<&Fact>, fact: &Fact, searches: bool| {
        known.sort_by_key(|shown| shown.span.start.abs_diff(fact.span.start));
        let working = Working {
            shown: known,
            given,
            small_sources: &small_sources,
        };
        match working.gives(&fact.value) {
            true => Support::Shown,
            false if searches => {
                working.may_give(&fact.value, &wording(answer, &fact.span, is_english))
            }
            false => Support::None,
        }
    };
    let mut doubts = Vec::new();
    // A total may be stated before the subtotals that it rests on. What rests on a figure in doubt
    // is in doubt too.
    for (wanted, searches) in [
        (Support::Shown, false),
        (Support::Shown, true),
        (Support::Possible, true),
    ] {
        for _ in 0..3 {
            let before = doubtful.len();
            doubtful.retain(|fact| {
                let follows = support(&mut known, fact, searches) >= wanted;
                known.extend(follows.then_some(*fact));
                doubts.extend(follows.then(|| (fact.span.clone(), wanted)));
                !follows
            });
            if doubtful.len() == before {
                break;
            }
        }
    }
    doubts.extend(
        doubtful
            .iter()
            .map(|fact| (fact.span.clone(), Support::None)),
    );
    doubts.extend(
        untried
            .iter()
            .map(|fact| (fact.span.clone(), Support::Possible)),
    );
    doubts.retain(|(_, support)| *support != Support::Shown);
    doubts
}

fn wording<'a>(answer: &'a str, span: &Range<usize>, is_english: bool) -> Wording<'a> {
    let lead = before(answer, span.start, 200)
        .rsplit(". ")
        .next()
        .unwrap_or_default();
    let rest = &answer[span.end..answer.floor_char_boundary(span.end + 200)];
    let rest = rest
        .split('\n')
        .next()
        .and_then(|line| line.split(". ").next());
    Wording {
        sentence: &answer[span.start - lead.len()..span.end + rest.map_or(0, str::len)],
        lead,
        is_english,
    }
}

fn distinct(amounts: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut amounts: Vec<_> = amounts.collect();
    amounts.sort_by(f64::total_cmp);
    amounts.dedup();
    amounts
}

fn is_quantity(number: &Number) -> bool {
    number.unit == Unit::Money || (number.unit == Unit::Plain && number.amount > 10.0)
}

fn small_sources(given: &Given) -> Vec<Vec<f64>> {
    let operand =
        |number: &&Number| is_quantity(number) && (number.is_field || number.unit == Unit::Money);
    let together = distinct(
        given
            .all_numbers()
            .filter(operand)
            .map(|number| number.amount),
    );
    if together.len() <= MOST_OPERANDS {
        return vec![together];
    }
    let apart = given
        .numbers
        .iter()
        .map(|numbers| distinct(numbers.iter().filter(operand).map(|number| number.amount)));
    apart
        .filter(|amounts| amounts.len() <= MOST_OPERANDS)
        .take(MOST_OPERANDS)
        .collect()
}

fn pairs<T: Copy>(items: &[T]) -> impl Iterator<Item = (T, T)> {
    let rest = |(index, one): (usize, &T)| {
        let one = *one;
        items[index + 1..].iter().map(move |other| (one, *other))
    };
    items.iter().enumerate().flat_map(rest)
}

struct Working<'a> {
    /// The answer's facts that have a source, nearest first.
    shown: &'a [&'a Fact],
    given: &'a Given,
    small_sources: &'a [Vec<f64>],
}

impl Working<'_> {
    fn gives(&self, value: &Value) -> bool {
        match value {
            Value::Number(number) => match number.unit {
                Unit::Time(seconds) => self.gives_duration(number, seconds),
                Unit::Percent => self.gives_share(number),
                Unit::Money => self.gives_amount(number),
                Unit::Plain => self.gives_amount(number) || self.gives_count(number),
            },
            Value::Date(readings) => readings.iter().any(|date| self.gives_date(*date)),
            Value::Time(readings) => readings.iter().any(|time| self.gives_time(*time)),
            Value::Address(_) | Value::Id(_) => false,
        }
    }

    fn may_give(&self, value: &Value, wording: &Wording) -> Support {
        let (lengths, given) = (distinct(self.durations().into_iter()), self.given);
        let supports = match value {
            Value::Number(number) => {
                let (operands, results) = (self.operands(number), self.results(number));
                Some(search::support(number, wording, &operands, &results))
            }
            Value::Date(readings) => {
                let support = |date: &Date| {
                    schedule::date_support(*date, &self.dates(), &lengths, wording, given)
                };
                readings.iter().map(support).max()
            }
            Value::Time(readings) => {
                let support = |time: &u32| {
                    schedule::time_support(*time, &self.times(), &lengths, wording, given)
                };
                readings.iter().map(support).max()
            }
            Value::Address(_) | Value::Id(_) => None,
        };
        supports.unwrap_or(Support::None)
    }

    /// The likeliest first: what the answer shows, the totals of lists, the time between dates, and
    /// the figures of the smaller sources.
    fn operands(&self, figure: &Number) -> Vec<Number> {
        let totals = self.given.summaries.whole.iter().take(MOST_ADDENDS);
        let dates = Vec::from_iter(BTreeSet::from_iter(self.dates()));
        let times = Vec::from_iter(BTreeSet::from_iter(self.times()));
        let days = pairs(&dates).filter_map(|(one, other)| Some(one.days_to(other)?.abs() as f64));
        // A year is counted as twelve months of thirty days.
        let is_long = matches!(figure.unit, Unit::Time(seconds) if seconds >= 30.0 * DAY);
        let days = days.map(|days| if is_long { days * 360.0 / 365.25 } else { days });
        let days = days
            .map(|days| Number::exactly(days, Unit::Time(DAY)))
            .filter(|gap| gap.amount > 0.0);
        let hours = pairs(&times).map(|(one, other)| f64::from(one.abs_diff(other)) / 60.0);
        let mut sources: Vec<_> = self.given.numbers.iter().collect();
        sources.sort_by_key(|numbers| numbers.len());
        let in_cents = figure.unit == Unit::Money && self.given.has_text("currency");
        let candidates = (self.numbers().take(MOST_ADDENDS).copied())
            .chain(totals.map(|total| Number::exactly(*total, Unit::Plain)))
            .chain(days.take(3))
            .chain(
                hours
                    .take(3)
                    .map(|hours| Number::exactly(hours, Unit::Time(3_600.0))),
            )
            .chain(sources.into_iter().flatten().copied());
        let mut operands: Vec<Number> = Vec::new();
        for number in candidates
            .take(MOST_OPERANDS * 4)
            .filter(|number| number.amount > 0.0)
        {
            let is_cents = in_cents
                && number.is_field
                && number.amount >= 100.0
                && number.amount.fract() == 0.0;
            let cents = is_cents.then(|| Number::exactly(number.amount / 100.0, Unit::Money));
            for number in [number].into_iter().chain(cents) {
                let is_same = |known: &Number| {
                    known.amount == number.amount
                        && (known.unit == number.unit || number.unit == Unit::Plain)
                };
                if !operands.iter().any(is_same) {
                    operands.push(number);
                }
            }
        }
        operands
    }

    /// Sums and averages of many figures, which a few steps would not reach.
    fn results(&self, figure: &Number) -> Vec<f64> {
        let in_unit = |number: &Number| match (number.unit, figure.unit) {
            (Unit::Time(own), Unit::Time(wanted)) => Some(number.amount * own / wanted),
            (own, wanted) => (own == wanted).then_some(number.amount),
        };
        let shown: Vec<_> = self
            .numbers()
            .filter_map(in_unit)
            .take(MOST_OPERANDS)
            .collect();
        let sources = self.given.numbers.iter().take(MOST_OPERANDS);
        let lists = sources.map(|numbers| numbers.iter().filter_map(in_unit).collect::<Vec<_>>());
        let mut results = Vec::new();
        for list in lists.chain([shown]).filter(|list| list.len() > 1) {
            let sum: f64 = list.iter().sum();
            results.extend([sum, sum / list.len() as f64]);
        }
        let Summaries { whole, partial } = &self.given.summaries;
        results.extend(whole.iter().chain(partial));
        results
    }

    fn numbers(&self) -> impl Iterator<Item = &Number> {
        self.shown.iter().filter_map(|fact| match &fact.value {
            Value::Number(number) => Some(number),
            _ => None,
        })
    }

    fn quantities(&self) -> Vec<f64> {
        self.numbers()
            .filter(|number| is_quantity(number))
            .map(|number| number.amount)
            .take(MOST_OPERANDS)
            .collect()
    }

    /// The lengths of time in the answer, in seconds, and those of the sources if they are few.
    fn durations(&self) -> Vec<f64> {
        let seconds = |number: &Number| match number.unit {
            Unit::Time(seconds) => Some(number.amount * seconds),
            _ => None,
        };
        let given = distinct(self.given.all_numbers().filter_map(seconds));
        let given = given
            .iter()
            .copied()
            .filter(|_| given.len() <= MOST_ADDENDS);
        self.numbers()
            .filter_map(seconds)
            .take(MOST_ADDENDS)
            .chain(given)
            .collect()
    }

    fn dates(&self) -> Vec<Date> {
        let shown = self.shown.iter().flat_map(|fact| match &fact.value {
            Value::Date(readings) => readings.as_slice(),
            _ => &[],
        });
        let given = self
            .given
            .dates
            .iter()
            .filter(|_| self.given.dates.len() <= MOST_DATES);
        shown.take(MOST_DATES).chain(given).copied().collect()
    }

    fn times(&self) -> Vec<u32> {
        let shown = self.shown.iter().flat_map(|fact| match &fact.value {
            Value::Time(readings) => readings.as_slice(),
            _ => &[],
        });
        let given = self
            .given
            .times
            .iter()
            .filter(|_| self.given.times.len() <= MOST_ADDENDS);
        shown.take(MOST_DATES).chain(given).copied().collect()
    }

    /// What an amount may be multiplied by: a count of things, or a percentage on or off.
    fn factors(&self) -> Vec<f64> {
        let fields = self
            .given
            .all_numbers()
            .filter(|number| number.is_field || number.unit == Unit::Percent);
        let factors = self
            .numbers()
            .chain(fields)
            .flat_map(|number| match number.unit {
                Unit::Percent => [0.0, 1.0, -1.0]
                    .map(|whole| (whole + number.amount / 100.0).abs())
                    .into(),
                Unit::Plain | Unit::Time(_) if (0.01..=31.0).contains(&number.amount) => {
                    vec![number.amount]
                }
                _ => vec![],
            });
        let lengths = self
            .given
            .totals
            .iter()
            .copied()
            .filter(|total| (2.0..=10.0).contains(total));
        distinct(factors.take(MOST_OPERANDS * 2).chain(lengths).chain([1.0]))
    }

    fn gives_amount(&self, number: &Number) -> bool {
        let is = |amount: f64| (number.amount - amount).abs() < number.slack.min(0.011);
        let factors = self.factors();
        let scales_to = |amount: f64| {
            factors
                .iter()
                .any(|factor| is(amount * factor) || (factor.fract() == 0.0 && is(amount / factor)))
        };
        let shown = self.quantities();
        let mut sums = vec![0.0];
        for addend in shown.iter().take(MOST_ADDENDS) {
            sums.extend(sums.clone().iter().map(|sum| sum + addend));
        }
        let runs = (1..=shown.len()).map(|length| shown[..length].iter().sum::<f64>());
        let combines = |(one, other): (f64, f64)| is(one + other) || is((one - other).abs());
        let rounds_to = |sum: f64| (number.amount - sum).abs() <= number.slack.min(sum * 0.01);
        let prices = || {
            self.numbers()
                .filter(|number| number.unit == Unit::Money)
                .take(MOST_ADDENDS)
        };
        let mut units = self
            .numbers()
            .filter(|number| number.unit == Unit::Plain)
            .take(MOST_ADDENDS);
        sums.iter().copied().any(is)
            || runs.into_iter().any(rounds_to)
            || units.any(|units| prices().any(|price| is(units.amount * price.amount)))
            || shown
                .iter()
                .chain(&self.given.totals)
                .any(|amount| scales_to(*amount))
            || pairs(&shown).any(combines)
            || pairs(&shown[..shown.len().min(MOST_ADDENDS)])
                .any(|(one, other)| scales_to(one + other) || scales_to((one - other).abs()))
            || self.small_sources.iter().any(|source| {
                source.iter().any(|amount| scales_to(*amount)) || pairs(source).any(combines)
            })
    }

    /// The plain numbers of each source, and of all together, where they are few.
    fn counts(&self) -> impl Iterator<Item = Vec<f64>> {
        fn few<'a>(numbers: impl Iterator<Item = &'a Number>) -> Vec<f64> {
            let plain = numbers.filter(|number| number.unit == Unit::Plain);
            plain
                .map(|number| number.amount)
                .take(MOST_ADDENDS + 1)
                .collect()
        }
        let apart = self.given.numbers.iter().map(|numbers| few(numbers.iter()));
        apart
            .chain([few(self.given.all_numbers())])
            .filter(|amounts| amounts.len() <= MOST_ADDENDS)
    }

    /// "217 tests", from 214 that passed and 3 that failed.
    fn gives_count(&self, number: &Number) -> bool {
        let combines =
            |(one, other): (f64, f64)| [one + other, (one - other).abs()].contains(&number.amount);
        self.counts().any(|counts| pairs(&counts).any(combines))
    }

    fn gives_share(&self, number: &Number) -> bool {
        let is = |share: f64| (number.amount - share * 100.0).abs() <= number.slack;
        let shown: Vec<_> = self.numbers().take(MOST_ADDENDS).collect();
        let rest =
            |number: &&Number| number.unit == Unit::Percent && is(1.0 - number.amount / 100.0);
        let exact = |(one, other): (f64, f64)| {
            let change = (one - other).abs() * 100.0;
            [one, other]
                .iter()
                .any(|base| (change / base - number.amount).abs() < 0.05)
        };
        shown.iter().any(rest)
            || self.counts().any(|counts| pairs(&counts).any(exact))
            || pairs(&shown)
                .filter(|(one, other)| one.unit == other.unit)
                .any(|(one, other)| {
                    let (low, high) = (one.amount.min(other.amount), one.amount.max(other.amount));
                    is(low / high) || is(1.0 - low / high) || is(high / low - 1.0)
                })
    }

    fn gives_duration(&self, number: &Number, unit: f64) -> bool {
        let is =
            |seconds: f64| (number.amount - seconds.abs() / unit).abs() < number.slack.min(0.06);
        let has_part = |minutes: u32| {
            is(f64::from(minutes) * 60.0)
                || (unit == 3_600.0 && is(f64::from(minutes / 60) * 3_600.0))
        };
        let durations = self.durations();
        let gaps: Vec<_> = pairs(&self.dates())
            .filter_map(|(one, other)| one.days_to(other))
            .map(|days| days.abs() as f64 * DAY)
            .collect();
        gaps.iter().any(|gap| {
            is(*gap)
                || durations
                    .iter()
                    .any(|length| *gap > 0.0 && is(length - gap))
        }) || pairs(&distinct(durations.into_iter()))
            .any(|(one, other)| is(one + other) || is(one - other))
            || (unit < DAY
                && pairs(&self.times()).any(|(one, other)| {
                    has_part(one.abs_diff(other)) || has_part(1_440 - one.abs_diff(other))
                }))
    }

    fn gives_date(&self, date: Date) -> bool {
        let mut steps = self.durations();
        let next_day = ["tomorrow", "yesterday", "next day", "+1"];
        steps.extend(
            next_day
                .iter()
                .any(|words| self.given.has_text(words))
                .then_some(DAY),
        );
        self.dates().into_iter().any(|from| {
            let months = date
                .year
                .zip(from.year)
                .map_or(0, |(to, from)| (to - from) * 12)
                + (date.month as i32 - from.month as i32);
            let by_months = (date.day == from.day).then_some(f64::from(months) * 30.0);
            let days = from
                .days_to(date)
                .map(|days| days as f64)
                .into_iter()
                .chain(by_months);
            days.into_iter()
                .any(|days| days != 0.0 && steps.contains(&(days.abs() * DAY)))
        })
    }

    fn gives_time(&self, time: u32) -> bool {
        let steps = self.durations();
        self.times()
            .into_iter()
            .any(|from| steps.contains(&(f64::from(time.abs_diff(from)) * 60.0)))
    }
}
