use chrono::TimeDelta;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::GameDayEvent::*;
use super::*;
use crate::clock::Timestamp;
use crate::entry::{Entry, Event};

fn now() -> Timestamp {
    "2027-01-31T13:00:00Z".parse().unwrap()
}

fn plan(drills: &[&str]) -> GameDayPlan {
    let item = |id: &&str| AgendaItem {
        drill: id.to_string(),
        ..AgendaItem::default()
    };
    GameDayPlan {
        title: "Payments".into(),
        starts: "2027-01-31T14:00:00".parse().unwrap(),
        zone: "Europe/Berlin".into(),
        minutes: 60,
        agenda: drills.iter().map(item).collect(),
        facilitator: "lead".into(),
        stop_holder: "lead".into(),
        observers: vec![Watcher {
            name: "on-call".into(),
            watches: "the ledger".into(),
        }],
        ..GameDayPlan::default()
    }
}

fn planned(plan: GameDayPlan) -> GameDayEvent {
    DayPlanned {
        plan: Box::new(plan),
        series: None,
        reach: None,
    }
}

fn entry(event: GameDayEvent, trusted: bool) -> Entry {
    let event = Event::GameDay(event);
    Entry {
        chain: "ours".into(),
        seq: 0,
        subject: "day".into(),
        at: now(),
        trusted,
        event,
    }
}

fn day_of(plan: GameDayPlan, events: &[GameDayEvent]) -> GameDay {
    let events = [planned(plan)].into_iter().chain(events.iter().cloned());
    GameDay::fold(&events.map(|event| entry(event, true)).collect::<Vec<_>>()).remove(0)
}

fn after(events: &[GameDayEvent]) -> GameDay {
    day_of(plan(&["a", "b"]), events)
}

fn ran(item: u32) -> GameDayEvent {
    ItemRan {
        item,
        run: "run".into(),
        digest: "sealed".into(),
    }
}

fn called(by: &str, holds: bool, digest: &str) -> GameDayEvent {
    RoomCalled {
        item: 0,
        call: RoomCall {
            by: by.into(),
            holds,
            percent: 80,
            digest: digest.into(),
        },
    }
}

#[test]
fn a_day_goes_through_its_stages_in_order() {
    let steps = [
        (DayBegan, DayStage::Brief),
        (RoomBriefed, DayStage::Checklist),
        (ran(0), DayStage::Run),
        (AllClearGiven { item: 0 }, DayStage::Debrief),
        (ItemClosed { item: 0 }, DayStage::Checklist),
        (
            ItemSkipped {
                item: 1,
                reason: "No time".into(),
            },
            DayStage::WrapUp,
        ),
        (DayEnded, DayStage::Ended),
    ];
    let mut events = vec![];
    for (event, stage) in steps {
        after(&events).admit(&event).unwrap();
        events.push(event);
        assert_eq!(after(&events).stage(), stage);
    }
}

#[test]
fn a_call_cannot_be_made_or_changed_after_the_go() {
    let late = called("lead", false, "sealed");
    let day = after(&[
        DayBegan,
        RoomBriefed,
        called("lead", true, "sealed"),
        ran(0),
        late.clone(),
    ]);
    assert!(day.admit(&late).is_err());
    assert!(day.items[0].calls[0].holds);
}

#[test]
fn calls_on_another_hypothesis_are_dropped_at_the_go() {
    let calls = [
        called("lead", true, "edited since"),
        called("on-call", true, "sealed"),
    ];
    let day = after(&[&[DayBegan, RoomBriefed], &calls[..], &[ran(0)]].concat());
    assert_eq!(
        day.items[0]
            .calls
            .iter()
            .map(|call| &call.by)
            .collect::<Vec<_>>(),
        ["on-call"]
    );
}

#[test]
fn a_day_cannot_end_or_lose_a_drill_before_its_debrief() {
    let day = after(&[DayBegan, RoomBriefed, ran(0)]);
    assert!(day.admit(&DayEnded).is_err());
    assert!(
        day.admit(&planned(plan(&["b"])))
            .unwrap_err()
            .contains("keeps its place")
    );
    day.admit(&planned(plan(&["a", "a", "c"]))).unwrap();
}

#[test]
fn a_strangers_entry_does_not_steer_our_day() {
    let entries = [entry(planned(plan(&["a"])), true), entry(DayBegan, false)];
    assert_eq!(GameDay::fold(&entries)[0].stage(), DayStage::Planned);
}

#[test]
fn a_room_check_in_lapses_overnight() {
    let day = after(&[
        DayBegan,
        ObserverCheckedIn {
            name: "on-call".into(),
            via: Presence::Room,
        },
    ]);
    assert!(day.is_in_room("on-call", now() + TimeDelta::hours(2)));
    assert!(!day.is_in_room("on-call", now() + TimeDelta::hours(18)));
}

fn series(repeats: &str, starts: &str) -> Vec<GameDay> {
    let (repeats, starts) = (Some(repeats.into()), starts.parse().unwrap());
    vec![day_of(
        GameDayPlan {
            repeats,
            starts,
            ..plan(&["a", "a"])
        },
        &[],
    )]
}

/// Plans the next day of the series and edits it. Returns when it starts.
fn plan_next(days: &mut Vec<GameDay>, edit: fn(&mut GameDayPlan)) -> String {
    let next = days.last().unwrap().next_plan(days, now()).unwrap();
    let mut edited = next.clone();
    edit(&mut edited);
    let day = GameDay {
        id: days.len().to_string(),
        ..day_of(next, &[planned(edited)])
    };
    let starts = day.plan.starts_at().format("%F %R").to_string();
    days.push(day);
    starts
}

#[test]
fn a_monthly_series_returns_to_its_own_date_and_hour() {
    let mut days = series("monthly", "2027-01-31T14:00:00");
    assert_eq!(plan_next(&mut days, |_| {}), "2027-02-28 13:00");
    assert_eq!(days[1].plan.agenda.len(), 1);
    assert_eq!(plan_next(&mut days, |_| {}), "2027-03-31 12:00");
}

#[test]
fn a_day_that_is_brought_forward_is_not_held_twice() {
    let mut days = series("monthly", "2027-01-31T14:00:00");
    plan_next(&mut days, |plan| plan.starts -= TimeDelta::days(2));
    assert_eq!(plan_next(&mut days, |_| {}), "2027-03-31 12:00");
}

#[test]
fn a_new_cadence_counts_from_the_day_that_set_it() {
    let mut days = series("weekly", "2027-03-24T14:00:00");
    assert_eq!(
        plan_next(&mut days, |plan| plan.repeats = Some("monthly".into())),
        "2027-03-31 12:00"
    );
    assert_eq!(plan_next(&mut days, |_| {}), "2027-04-30 12:00");
    assert_eq!(plan_next(&mut days, |_| {}), "2027-05-31 12:00");
}

fn moved_by_a_day(plan: &GameDayPlan, reach: SeriesReach) -> GameDayEvent {
    let mut plan = Box::new(plan.clone());
    plan.starts += TimeDelta::days(1);
    plan.facilitator = "stand-in".into();
    DayPlanned {
        plan,
        series: None,
        reach: Some(reach),
    }
}

#[test]
fn any_day_of_a_series_moves_alone_or_with_the_later_days() {
    for (reach, expected) in [
        (
            SeriesReach::ThisDay,
            ["2027-03-17 13:00", "2027-03-24 13:00", "lead"],
        ),
        (
            SeriesReach::ThisAndLaterDays,
            ["2027-03-18 13:00", "2027-03-25 13:00", "stand-in"],
        ),
    ] {
        let first = series("weekly", "2027-03-10T14:00:00");
        let mut second = series("weekly", "2027-03-03T14:00:00");
        plan_next(&mut second, |_| {});
        for mut days in [first, second] {
            let day = days.pop().unwrap();
            let moved = day_of(day.plan.clone(), &[moved_by_a_day(&day.plan, reach)]);
            days.push(GameDay {
                id: day.id,
                ..moved
            });
            let (next, then) = (plan_next(&mut days, |_| {}), plan_next(&mut days, |_| {}));
            assert_eq!(
                [&next, &then, &days.last().unwrap().plan.facilitator],
                expected
            );
        }
    }
}

#[test]
fn calling_off_the_later_days_ends_a_series() {
    let plan = series("weekly", "2027-03-10T14:00:00").remove(0).plan;
    for (reach, goes_on) in [
        (SeriesReach::ThisDay, true),
        (SeriesReach::ThisAndLaterDays, false),
    ] {
        let day = day_of(
            plan.clone(),
            &[DayCancelled {
                reason: "A freeze".into(),
                reach: Some(reach),
            }],
        );
        assert_eq!(day.next_plan(&[], now()).is_some(), goes_on);
    }
}

#[test]
fn a_missed_day_gives_way_to_the_next_of_its_series() {
    let days = series("weekly", "2027-01-13T14:00:00");
    assert!(days[0].is_missed(now()));
    let coming = days[0].coming_plan(&days, now()).unwrap();
    assert_eq!(coming.starts.to_string(), "2027-02-03 14:00:00");
    let late = coming.starts_at() + TimeDelta::minutes(5);
    assert_eq!(days[0].coming_plan(&days, late), Some(coming));
    assert_eq!(
        after(&[]).coming_plan(&[], now() + TimeDelta::hours(2)),
        None
    );
}

#[test]
fn a_wrong_plan_is_told_what_to_fix() {
    let good = || plan(&["a"]);
    let twice = [good().observers, good().observers].concat();
    for (wrong, fix) in [
        (
            GameDayPlan {
                zone: "Berlin".into(),
                ..good()
            },
            "not a time zone",
        ),
        (
            GameDayPlan {
                stop_holder: " ".into(),
                ..good()
            },
            "stop operator",
        ),
        (
            GameDayPlan {
                observers: vec![],
                ..good()
            },
            "one observer",
        ),
        (
            GameDayPlan {
                observers: twice,
                ..good()
            },
            "Two observers",
        ),
        (
            GameDayPlan {
                minutes: 0,
                ..good()
            },
            "lasts from",
        ),
        (
            GameDayPlan {
                purpose: "x".repeat(20_000),
                ..good()
            },
            "Shorten",
        ),
        (plan(&[]), "one drill"),
    ] {
        assert!(wrong.check().unwrap_err().contains(fix), "{fix}");
    }
}

fn any_event() -> impl Strategy<Value = GameDayEvent> {
    (0..8, 0..3u32).prop_map(|(kind, item)| match kind {
        0 => planned(plan(&["a", "b", "c"][..=item as usize])),
        1 => DayBegan,
        2 => RoomBriefed,
        3 => ran(item),
        4 => ItemSkipped {
            item,
            reason: "No".into(),
        },
        5 => AllClearGiven { item },
        6 => ItemClosed { item },
        _ => DayEnded,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn no_order_of_events_ends_a_day_with_a_run_not_debriefed(
        events in prop::collection::vec(any_event(), 0..80),
    ) {
        let day = after(&events);
        prop_assert_eq!(day.items.len(), day.plan.agenda.len());
        for item in day.items.iter().filter(|item| item.run.is_some()) {
            prop_assert!(day.ended.is_none() || (item.all_clear && item.closed));
        }
    }
}
