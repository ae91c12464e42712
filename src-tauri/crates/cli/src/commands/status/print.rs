use drillbook_core::judge::Verdict;
use drillbook_core::program::{
    CadenceState, CoverageCell, CoverageState, DrillStanding, FaultFamily, Figures, GroupFigures,
    Program, WEEKS,
};
use drillbook_core::words::count;

use crate::page::{Cell, Page, Tone, local};

pub fn program(program: &Program, page: &mut Page) {
    let tone = if program.overdue {
        Tone::Bad
    } else {
        Tone::Strong
    };
    page.line(tone.of(&program.headline)).line(&program.summary);
    if program.untrusted_runs > 0 {
        let runs = count(program.untrusted_runs, "run");
        page.line(Tone::Warning.of(format!(
            "Left out: {runs} from untrusted keys. See `drillbook keys`."
        )));
    }
    if program.teams.is_empty() {
        return;
    }
    let attention = program.attention.iter().map(|item| {
        let tone = if item.kind.is_overdue() {
            Tone::Bad
        } else {
            Tone::Plain
        };
        let ids = item
            .findings
            .iter()
            .take(3)
            .cloned()
            .collect::<Vec<_>>()
            .join(" ");
        vec![
            (&item.drill).into(),
            tone.of(&item.sentence),
            Tone::Faint.of(ids),
        ]
    });
    page.section("Needs attention", &[], attention);
    page.heading("Figures").table(&[], figures(program));

    let titles = [
        "DRILL",
        "OWNER",
        "CADENCE",
        "LAST 12 WEEKS",
        "NEXT",
        "PRODUCTION",
    ];
    page.section("Drills", &titles, program.drills.iter().map(drill));
    page.line(
        Tone::Faint
            .of("+ prediction held  x prediction broken  o held, unattended  ? no conclusive run  ! deadline missed"),
    );

    for (title, name, groups) in [
        ("By team", "TEAM", &program.teams),
        ("By agent", "AGENT", &program.agents),
    ] {
        let titles = [
            name,
            "ON CADENCE",
            "KEPT",
            "MISSED",
            "UNRESOLVED",
            "PAST DUE",
            "TO VERIFIED FIX",
        ];
        page.section(
            title,
            &titles,
            groups.iter().filter(|_| groups.len() > 1).map(group),
        );
    }
    trend(program, page);
    let days = program.game_days.iter().rev().take(12).rev().map(|day| {
        vec![
            day.at.date_naive().into(),
            (&day.title).into(),
            count(day.surprises, "surprise").into(),
        ]
    });
    page.section("Surprises per game day", &[], days);
    coverage(program, page);
    let agenda = program
        .agenda
        .iter()
        .map(|item| vec![(&item.drill).into(), (&item.why).into()]);
    page.section("For the next game day", &[], agenda);
}

fn figures(program: &Program) -> impl Iterator<Item = Vec<Cell>> {
    let (sum, incidents) = (&program.figures, program.incidents);
    let ages = program.findings_by_age.iter();
    let ages: Vec<_> = ages
        .map(|age| format!("{}: {}", age.label.to_lowercase(), age.findings))
        .collect();
    let next = program
        .next_game_day
        .as_ref()
        .map(|day| format!("{}, {}", local(day.at), day.title));
    [
        (
            "Drills on cadence",
            format!("{} of {}", sum.on_cadence, sum.scheduled),
        ),
        (
            "Cadence, last 12 weeks",
            format!("{} kept, {} missed", sum.kept, sum.missed),
        ),
        (
            "Runs, last 12 weeks",
            format!(
                "{} observed, {} unattended",
                sum.observed_runs, sum.unattended_runs
            ),
        ),
        (
            "Findings",
            format!(
                "{} open, {} fixed, {} verified, {} accepted, {} retired",
                sum.open, sum.fixed, sum.verified, sum.accepted, sum.retired
            ),
        ),
        ("Unresolved findings by age", ages.join("; ")),
        ("Finding to verified fix", time_to_verify(sum)),
        (
            "Incidents whose drill had held",
            format!("{} of {}", incidents.reruns, incidents.total),
        ),
        (
            "Next game day",
            next.unwrap_or_else(|| "none is planned".into()),
        ),
    ]
    .into_iter()
    .map(|(name, value)| vec![Tone::Faint.of(name), value.into()])
}

fn time_to_verify(sum: &Figures) -> String {
    sum.days_to_verify.map_or("none yet".into(), |days| {
        format!("{days:.1} days (median of {})", sum.verified)
    })
}

fn drill(drill: &DrillStanding) -> Vec<Cell> {
    let schedule = &drill.schedule;
    let mut weeks = ['.'; WEEKS as usize];
    for week in &schedule.weeks {
        weeks[week.week as usize] = match week.verdict {
            Some(Verdict::Broken) => 'x',
            Some(Verdict::Held) if week.observed => '+',
            Some(Verdict::Held) => 'o',
            _ if week.missed => '!',
            _ => '?',
        };
    }
    let next = match (schedule.state, schedule.days_left) {
        (CadenceState::Overdue, Some(left)) => {
            Tone::Bad.of(format!("{} overdue", count(-left, "day")))
        }
        (_, Some(0)) => Tone::Warning.of("today"),
        (_, Some(left)) => format!("in {}", count(left, "day")).into(),
        (_, None) => "".into(),
    };
    vec![
        (&drill.id).into(),
        drill.team.as_deref().unwrap_or_default().into(),
        schedule
            .cadence
            .as_ref()
            .map_or(Tone::Faint.of("none"), Cell::from),
        String::from_iter(weeks).into(),
        next,
        drill
            .production_lock
            .as_ref()
            .map_or(Tone::Good.of("eligible"), |lock| {
                format!("locked: {lock}").into()
            }),
    ]
}

fn group(
    GroupFigures {
        name, figures: sum, ..
    }: &GroupFigures,
) -> Vec<Cell> {
    vec![
        if name.is_empty() {
            Tone::Faint.of("no owner")
        } else {
            name.into()
        },
        format!("{} of {}", sum.on_cadence, sum.scheduled).into(),
        sum.kept.into(),
        sum.missed.into(),
        sum.unresolved.into(),
        sum.overdue_findings.into(),
        time_to_verify(sum).into(),
    ]
}

fn trend(program: &Program, page: &mut Page) {
    let titles = [
        "WEEK OF",
        "ON TIME",
        "MISSED",
        "OPENED",
        "VERIFIED",
        "TO VERIFIED FIX",
    ];
    let rows = program.trend.iter().map(|week| {
        let days = week.days_to_verify.map(|days| format!("{days:.1} days"));
        vec![
            week.monday.into(),
            week.kept.into(),
            week.missed.into(),
            week.opened.into(),
            week.verified.into(),
            days.unwrap_or_default().into(),
        ]
    });
    page.section("By week", &titles, rows);
}

fn coverage(program: &Program, page: &mut Page) {
    let families = FaultFamily::ALL.map(|family| family.title().to_uppercase());
    let titles: Vec<_> = ["AGENT", "DEPENDENCY"]
        .into_iter()
        .chain(families.iter().map(String::as_str))
        .collect();
    let rows = program.coverage.iter().flat_map(|row| {
        let tools = row
            .tools
            .iter()
            .map(|tool| coverage_row("", &format!("  {}", tool.tool), &tool.cells, &tool.swept));
        [coverage_row(
            &row.agent,
            &row.dependency,
            &row.cells,
            &row.swept,
        )]
        .into_iter()
        .chain(tools)
    });
    page.section("What has never been drilled", &titles, rows);
}

fn coverage_row(
    agent: &str,
    name: &str,
    drilled: &[Option<CoverageCell>],
    swept: &[Option<CoverageCell>],
) -> Vec<Cell> {
    let look = |cell: &CoverageCell| match cell.state {
        CoverageState::Held => (Tone::Good, "held"),
        CoverageState::Broke => (Tone::Bad, "broke"),
        CoverageState::Stale => (Tone::Warning, "stale"),
        CoverageState::Incomplete => (Tone::Faint, "incomplete"),
    };
    let cells = drilled.iter().zip(swept).map(|(drilled, swept)| {
        let (tone, word) = drilled.as_ref().map_or((Tone::Faint, "never"), look);
        match swept {
            Some(swept) => tone.of(format!("{word} (sweep {})", look(swept).1)),
            None => tone.of(word),
        }
    });
    [agent.into(), name.into()]
        .into_iter()
        .chain(cells)
        .collect()
}
