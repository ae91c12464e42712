use chrono_tz::{America::New_York, Australia::Lord_Howe, Europe::Berlin};

use super::*;

fn first(count: usize, cadence: &str, start: &str, zone: Tz) -> Vec<String> {
    let cadence: Cadence = cadence.parse().unwrap();
    let start = NaiveDateTime::parse_from_str(start, "%F %R").unwrap();
    cadence
        .occurrences(start, zone)
        .take(count)
        .map(|at| at.format("%F %R").to_string())
        .collect()
}

#[test]
fn a_meeting_keeps_its_hour_across_daylight_saving() {
    for weekly in ["weekly", "FREQ=WEEKLY;BYDAY=TH"] {
        let utc = first(2, weekly, "2027-03-25 10:00", Berlin);
        assert_eq!(utc, ["2027-03-25 09:00", "2027-04-01 08:00"]);
    }
    let half_hour_shift = first(2, "weekly", "2027-04-01 10:00", Lord_Howe);
    assert_eq!(half_hour_shift, ["2027-03-31 23:00", "2027-04-07 23:30"]);
}

#[test]
fn a_skipped_hour_moves_on_once_and_a_repeated_hour_is_the_first() {
    let skipped = first(3, "weekly", "2027-03-07 02:30", New_York);
    assert_eq!(
        skipped,
        ["2027-03-07 07:30", "2027-03-14 07:30", "2027-03-21 06:30"]
    );
    assert_eq!(
        first(1, "daily", "2027-11-07 01:30", New_York),
        ["2027-11-07 05:30"]
    );
}

#[test]
fn the_end_of_the_month_comes_back_after_a_short_one() {
    let monthly = first(3, "monthly", "2028-01-31 09:00", Tz::UTC);
    assert_eq!(
        monthly,
        ["2028-01-31 09:00", "2028-02-29 09:00", "2028-03-31 09:00"]
    );
    let quarterly = first(3, "quarterly", "2026-11-30 09:00", Tz::UTC);
    assert_eq!(quarterly[1..], ["2027-02-28 09:00", "2027-05-30 09:00"]);
}

#[test]
fn a_rule_ends_at_its_count_or_its_instant() {
    let last_friday = first(
        9,
        "rrule:freq=monthly; byday=-1FR; count=2",
        "2027-01-01 09:00",
        Tz::UTC,
    );
    assert_eq!(last_friday, ["2027-01-29 09:00", "2027-02-26 09:00"]);
    assert_eq!(
        first(
            9,
            "FREQ=DAILY;UNTIL=20270102T090000Z",
            "2027-01-01 10:00",
            Berlin
        )
        .len(),
        2
    );
    assert_eq!(
        first(
            9,
            "FREQ=DAILY;UNTIL=20270102T085900Z",
            "2027-01-01 10:00",
            Berlin
        )
        .len(),
        1
    );
    assert_eq!(
        first(9, "FREQ=DAILY;UNTIL=20270103", "2027-01-01 10:00", Berlin).len(),
        3
    );
}

#[test]
fn spellings_agree_and_read_back() {
    for text in [
        "every 2 weeks",
        " Every  2 Weeks",
        "every other week",
        "every 14 days",
    ] {
        let cadence: Cadence = text.parse().unwrap();
        assert_eq!(cadence.to_string(), "every 2 weeks");
    }
    for text in [
        "weekly",
        "quarterly",
        "every 10 days",
        "FREQ=WEEKLY;BYDAY=TH;UNTIL=20300101",
    ] {
        assert_eq!(text.parse::<Cadence>().unwrap().to_string(), text);
    }
}

#[test]
fn what_is_not_a_cadence_names_its_cause() {
    for (text, cause) in [
        ("wekly", "did you mean `weekly`"),
        ("biweekly", "two meanings"),
        ("every 0 weeks", "out of range"),
        ("every 900 years", "out of range"),
        ("every -1 days", "not a cadence"),
        ("", "not a cadence"),
        ("FREQ=WEEKLY;BYDAY=€", "ASCII"),
        ("FREQ=SECONDLY", "once a day"),
        ("FREQ=SOMETIMES", "not a recurrence rule"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "no day fits"),
        ("FREQ=DAILY;UNTIL=soon", "UNTIL"),
    ] {
        let error = text.parse::<Cadence>().unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}
