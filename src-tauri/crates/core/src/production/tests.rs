use serde_json::json;

use super::ProductionNeed::{Approver, Cadence, CleanRuns, OptIn};
use super::*;
use crate::entry::Event;
use crate::facts::story::Story;
use crate::finding::FindingEvent;

struct Wish {
    story: Story,
    opted_in: bool,
    facilitator: Option<&'static str>,
    checked_in: bool,
}

impl Wish {
    /// Three clean weeks in staging.
    fn earned() -> Self {
        let mut story = Story::new();
        for _ in 0..3 {
            story.wait(6).run("...");
        }
        Self {
            story,
            opted_in: true,
            facilitator: Some("Facilitator"),
            checked_in: true,
        }
    }

    fn plan(&self) -> SealedDrill {
        let mut drill = self.story.drill();
        drill.environment.tier = Tier::Production;
        SealedDrill::of(drill)
    }

    fn sign(&mut self, by: &str) -> &mut Entry {
        let (by, digest) = (by.into(), digest(&self.plan().drill));
        let event = ProgramEvent::ProductionApproved {
            by,
            text: String::new(),
            digest,
        };
        self.story.record("refund", Event::Program(event))
    }

    fn missing(&self) -> Vec<ProductionNeed> {
        let Self {
            story,
            opted_in,
            facilitator,
            checked_in,
        } = self;
        let observers = [Observer {
            name: "On-call".into(),
            checked_in: *checked_in,
        }];
        let (plan, opted_in, facilitator) = (&self.plan(), *opted_in, *facilitator);
        let request = Request {
            plan,
            opted_in,
            facilitator,
            observers: &observers,
        };
        let all = request.conditions(
            &story.reduced(),
            &story.findings(),
            &story.entries,
            story.now,
        );
        all.into_iter()
            .filter(|condition| condition.lacks.is_some())
            .map(|condition| condition.need)
            .collect()
    }
}

#[test]
fn a_checklist_needs_a_review_of_its_drill_and_observers_as_they_stand() {
    use crate::checklist::Checklist;

    let mut wish = Wish::earned();
    wish.sign("Approver");
    let (plan, story) = (wish.plan(), &wish.story);
    let observers = vec![Observer {
        name: "On-call".into(),
        checked_in: true,
    }];
    let review = |opted_in| {
        let request = Request {
            plan: &plan,
            opted_in,
            facilitator: wish.facilitator,
            observers: &observers,
        };
        Some(request.review(
            &story.reduced(),
            &story.findings(),
            &story.entries,
            story.now,
        ))
    };
    let is_refused_after = |opted_in, change: &dyn Fn(&mut Checklist)| {
        let mut checklist = Checklist::new(plan.drill.clone(), b"key");
        checklist.set_observers(observers.clone());
        checklist.record_production(review(opted_in));
        change(&mut checklist);
        let refusals = checklist.refusals(story.now);
        refusals
            .iter()
            .any(|refusal| refusal.message.contains("must be earned"))
    };
    let other = Drill {
        id: "other".into(),
        ..plan.drill.clone()
    };
    assert!(!is_refused_after(true, &|_| ()));
    assert!(is_refused_after(false, &|_| ()));
    assert!(is_refused_after(true, &|checklist| checklist.record_production(None)));
    assert!(is_refused_after(true, &|checklist| checklist.set_observers(vec![])));
    assert!(is_refused_after(true, &|checklist| checklist.revise(other.clone())));
    assert!(is_refused_after(true, &|checklist| {
        checklist.revise(other.clone());
        checklist.record_production(review(true));
    }));
}

type Spoil = fn(&mut Wish);

#[test]
fn each_condition_alone_keeps_production_refused() {
    let spoilers: [(&[ProductionNeed], Spoil); 16] = [
        (&[], |_| {}),
        (&[OptIn], |wish| wish.opted_in = false),
        (&[ProductionNeed::Observer], |wish| wish.checked_in = false),
        (&[Approver], |wish| wish.facilitator = None),
        (&[CleanRuns], |wish| _ = wish.story.runs.remove(0)),
        (&[CleanRuns], |wish| wish.story.runs[0].trusted = false),
        (&[CleanRuns], |wish| {
            wish.story.runs[0].opened.practice = true
        }),
        (&[CleanRuns], |wish| _ = wish.story.run("...")),
        (&[CleanRuns], |wish| {
            let drill = wish.story.runs[0].drill.as_mut().unwrap();
            drill.dependencies.values_mut().next().unwrap().stand_in = Some(Vec::new());
        }),
        (&[CleanRuns], |wish| wish.story.wait(1).aborted("..")),
        (&[CleanRuns], |wish| {
            wish.story.wait(1).surprised("...", "loop")
        }),
        (&[CleanRuns], |wish| {
            wish.story.drill["faults"][0]["inject"] = json!("kill")
        }),
        (&[CleanRuns], |wish| {
            wish.story.drill["hypothesis"]["statement"] = json!("It copes.")
        }),
        (&[Cadence], |wish| _ = wish.story.wait(8)),
        (&[Cadence], |wish| _ = wish.story.wait(30).run("...")),
        (&[Cadence], |wish| wish.story.drill["cadence"] = json!(null)),
    ];
    for (index, (missing, spoil)) in spoilers.into_iter().enumerate() {
        let mut wish = Wish::earned();
        spoil(&mut wish);
        wish.sign("Approver");
        assert_eq!(wish.missing(), missing, "spoiler {index}");
    }
}

#[test]
fn a_signature_is_another_persons_fresh_trusted_and_for_one_run_of_this_very_drill() {
    let spoilers: [Spoil; 6] = [
        |_| {},
        |wish| _ = wish.sign(" facilitator "),
        |wish| wish.sign("Approver").trusted = false,
        |wish| {
            wish.sign("Approver");
            wish.story.wait(1);
        },
        |wish| {
            wish.sign("Approver");
            wish.story.drill["agent"]["input"] = json!("Refund everything.");
        },
        |wish| {
            wish.sign("Approver");
            wish.story
                .run("...")
                .drill
                .as_mut()
                .unwrap()
                .environment
                .tier = Tier::Production;
        },
    ];
    for (index, spoil) in spoilers.into_iter().enumerate() {
        let mut wish = Wish::earned();
        spoil(&mut wish);
        assert_eq!(wish.missing(), [Approver], "spoiler {index}");
    }
}

#[test]
fn only_a_verified_fix_clears_a_finding() {
    let (by, text) = (String::from("Lead"), String::from("Rare"));
    let until = "2030-01-01".parse().unwrap();
    let fix = FindingEvent::FixRecorded {
        by: by.clone(),
        text: text.clone(),
        link: None,
    };
    for (event, missing) in [
        (
            FindingEvent::RiskAccepted {
                by: by.clone(),
                text: text.clone(),
                until,
            },
            &[ProductionNeed::Findings][..],
        ),
        (
            FindingEvent::PredictionRetired { by, text },
            &[ProductionNeed::Findings],
        ),
        (fix, &[]),
    ] {
        let mut wish = Wish::earned();
        wish.story.run("xxx");
        wish.story.say(event);
        // A failure in 3 trials of 12 takes 20 clean ones.
        for _ in 0..3 {
            wish.story.wait(1).run(".......");
        }
        wish.sign("Approver");
        assert_eq!(wish.missing(), missing);
    }
}
