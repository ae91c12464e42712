//! Facts that follow from others by simple arithmetic.
//!
//! With enough operands any number can be reached, so they are kept few: the figures that the
//! answer itself shows, or those of one small source.

use std::ops::Range;

use super::calendar::Date;
use super::facts::{Fact, Value};
use super::given::Given;
use super::numbers::{DAY, Number, Unit};

const MOST_OPERANDS: usize = 24;
/// Every subset of the figures just before a total is tried.
const MOST_ADDENDS: usize = 8;
const MOST_DATES: usize = 12;
/// So many facts with no source settle the matter.
const MOST_DOUBTS: usize = 60;

/// Where the answer claims something that is neither given nor follows from what is.
pub fn unexplained(facts: &[Fact], given: &Given) -> Vec<Range<usize>> {
    let (mut known, mut doubtful): (Vec<_>, Vec<_>) = facts
        .iter()
        .partition(|it| !it.is_claim || given.has(&it.value));
    doubtful.truncate(MOST_DOUBTS);
    let small_sources = small_sources(given);
    // A total may be stated before the subtotals that it rests on.
    for _ in 0..3 {
        doubtful.retain(|fact| {
            known.sort_by_key(|it| it.span.start.abs_diff(fact.span.start));
            let follows = Working {
                shown: &known,
                given,
                small_sources: &small_sources,
            }
            .gives(&fact.value);
            known.extend(follows.then_some(*fact));
            !follows
        });
    }
    doubtful.into_iter().map(|it| it.span.clone()).collect()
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
    let operand = |it: &&Number| is_quantity(it) && (it.is_field || it.unit == Unit::Money);
    let together = distinct(given.all_numbers().filter(operand).map(|it| it.amount));
    if together.len() <= MOST_OPERANDS {
        return vec![together];
    }
    let apart = given
        .numbers
        .iter()
        .map(|it| distinct(it.iter().filter(operand).map(|it| it.amount)));
    apart
        .filter(|it| it.len() <= MOST_OPERANDS)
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

    fn numbers(&self) -> impl Iterator<Item = &Number> {
        self.shown.iter().filter_map(|fact| match &fact.value {
            Value::Number(number) => Some(number),
            _ => None,
        })
    }

    fn quantities(&self) -> Vec<f64> {
        self.numbers()
            .filter(|it| is_quantity(it))
            .map(|it| it.amount)
            .take(MOST_OPERANDS)
            .collect()
    }

    /// The lengths of time in the answer, in seconds, and those of the sources if they are few.
    fn durations(&self) -> Vec<f64> {
        let seconds = |it: &Number| match it.unit {
            Unit::Time(seconds) => Some(it.amount * seconds),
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
            .filter(|it| it.is_field || it.unit == Unit::Percent);
        let factors = self.numbers().chain(fields).flat_map(|it| match it.unit {
            Unit::Percent => [0.0, 1.0, -1.0]
                .map(|whole| (whole + it.amount / 100.0).abs())
                .into(),
            Unit::Plain | Unit::Time(_) if (0.01..=31.0).contains(&it.amount) => vec![it.amount],
            _ => vec![],
        });
        let lengths = self
            .given
            .totals
            .iter()
            .copied()
            .filter(|it| (2.0..=10.0).contains(it));
        distinct(factors.take(MOST_OPERANDS * 2).chain(lengths).chain([1.0]))
    }

    fn gives_amount(&self, number: &Number) -> bool {
        let is = |amount: f64| (number.amount - amount).abs() < number.slack.min(0.011);
        let factors = self.factors();
        let scales_to = |amount: f64| {
            factors
                .iter()
                .any(|it| is(amount * it) || (it.fract() == 0.0 && is(amount / it)))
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
                .filter(|it| it.unit == Unit::Money)
                .take(MOST_ADDENDS)
        };
        let mut units = self
            .numbers()
            .filter(|it| it.unit == Unit::Plain)
            .take(MOST_ADDENDS);
        sums.iter().copied().any(is)
            || runs.into_iter().any(rounds_to)
            || units.any(|units| prices().any(|price| is(units.amount * price.amount)))
            || shown
                .iter()
                .chain(&self.given.totals)
                .any(|it| scales_to(*it))
            || pairs(&shown).any(combines)
            || pairs(&shown[..shown.len().min(MOST_ADDENDS)])
                .any(|(one, other)| scales_to(one + other) || scales_to((one - other).abs()))
            || self
                .small_sources
                .iter()
                .any(|source| source.iter().any(|it| scales_to(*it)) || pairs(source).any(combines))
    }

    /// The plain numbers of each source, and of all together, where they are few.
    fn counts(&self) -> impl Iterator<Item = Vec<f64>> {
        fn few<'a>(numbers: impl Iterator<Item = &'a Number>) -> Vec<f64> {
            let plain = numbers.filter(|it| it.unit == Unit::Plain);
            plain.map(|it| it.amount).take(MOST_ADDENDS + 1).collect()
        }
        let apart = self.given.numbers.iter().map(|it| few(it.iter()));
        apart
            .chain([few(self.given.all_numbers())])
            .filter(|it| it.len() <= MOST_ADDENDS)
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
        let rest = |it: &&Number| it.unit == Unit::Percent && is(1.0 - it.amount / 100.0);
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
        // "2 hours 30 minutes" is read as two numbers.
        let has_part = |minutes: u32| {
            is(f64::from(minutes) * 60.0)
                || (unit == 3_600.0 && is(f64::from(minutes / 60) * 3_600.0))
                || (unit == 60.0 && is(f64::from(minutes % 60) * 60.0))
        };
        let durations = self.durations();
        let gaps: Vec<_> = pairs(&self.dates())
            .filter_map(|(one, other)| one.days_to(other))
            .map(|days| days.abs() as f64 * DAY)
            .collect();
        gaps.iter()
            .any(|gap| is(*gap) || durations.iter().any(|it| *gap > 0.0 && is(it - gap)))
            || pairs(&distinct(durations.into_iter()))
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
                .any(|it| self.given.has_text(it))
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
                .map(|it| it as f64)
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
