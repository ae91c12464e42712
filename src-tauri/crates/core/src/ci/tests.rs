use serde_json::json;

use super::*;

#[test]
fn only_an_open_accepted_or_retired_finding_is_excused() {
    let today = "2027-03-10".parse().unwrap();
    for (state, until, is_excused) in [
        ("open", None, true),
        ("retired", None, true),
        ("accepted", Some("2027-03-10"), true),
        ("accepted", Some("2027-03-09"), false),
        ("fixed", None, false),
        ("verified", None, false),
        ("from-a-later-version", None, false),
    ] {
        let file = json!([{"id": "F-1", "state": state, "accepted_until": until}]);
        let known = Known::parse(&file.to_string()).unwrap();
        assert_eq!(known.excuse("F-1", today).is_ok(), is_excused, "{file}");
        assert_eq!(known.excuse("F-2", today), Err("new".into()));
    }
}

#[test]
fn a_broken_run_with_no_finding_is_not_excused() {
    assert!(!Changes::default().excuses(Some(Verdict::Broken)));
}
