//! How many clean trials it takes to tell a fix from luck.

use statrs::distribution::{Beta, ContinuousCDF};

pub const MOST_TRIALS: u32 = 20;
const LUCK: f64 = 0.05;
const CONFIDENCE: f64 = 0.80;

/// The number of clean trials that an unfixed agent would pass at most 5% of the time, if it
/// fails at the lower 80% (Clopper–Pearson) bound of `failures` in `trials`.
pub fn enough(failures: u32, trials: u32, first_run: u32) -> u32 {
    let successes = trials.saturating_sub(failures);
    let by_luck =
        Beta::new(f64::from(failures), f64::from(successes) + 1.0).map_or(MOST_TRIALS, |beta| {
            let rate = beta.inverse_cdf(1.0 - CONFIDENCE);
            (1..MOST_TRIALS)
                .find(|n| (1.0 - rate).powi(*n as i32) <= LUCK)
                .unwrap_or(MOST_TRIALS)
        });
    by_luck.max(first_run).min(MOST_TRIALS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rarer_failures_take_more_trials() {
        assert_eq!(enough(3, 3, 3), 4);
        assert_eq!(enough(1, 1, 1), 14);
        assert_eq!(enough(2, 2, 2), 6);
        assert_eq!(enough(2, 3, 3), 9);
    }

    #[test]
    fn it_is_between_the_first_run_and_twenty() {
        assert_eq!(enough(5, 5, 5), 5);
        assert_eq!(enough(1, 5, 5), 20);
        assert_eq!(enough(100, 100, 100), 20);
        assert_eq!(enough(0, 0, 0), 20);
    }
}
