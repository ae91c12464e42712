//! The program's tables, for a spreadsheet.

use drillbook_core::finding::Finding;
use drillbook_core::incident::Incident;
use drillbook_core::program::{FaultFamily, Program, WeekFigures};
use serde::Serialize;
use serde_json::{Value, json};

pub fn drills(program: &Program) -> String {
    let columns = "drill,title,team,agent,cadence,state,due,days_left,kept,missed,observed_runs,unattended_runs,open_findings,production";
    let rows = program.drills.iter().map(|drill| {
        let (when, production) = (
            &drill.schedule,
            drill.production_lock.as_deref().unwrap_or("eligible"),
        );
        json!([
            drill.id,
            drill.title,
            drill.team,
            drill.agent,
            when.cadence,
            when.state,
            when.due,
            when.days_left,
            when.kept,
            when.missed,
            when.observed_runs,
            when.unattended_runs,
            drill.open_findings,
            production
        ])
    });
    table(columns, rows)
}

/// A row for the whole scope, then one for each team and each agent.
pub fn figures(program: &Program) -> String {
    let columns = "group,name,drills,scheduled,on_cadence,overdue_drills,kept,missed,observed_runs,unattended_runs,open,fixed,verified,accepted,retired,overdue_findings,oldest_days,days_to_verify";
    let teams = program
        .teams
        .iter()
        .map(|team| ("team", team.name.as_str(), &team.figures));
    let agents = program
        .agents
        .iter()
        .map(|agent| ("agent", agent.name.as_str(), &agent.figures));
    let groups = [("all", "", &program.figures)]
        .into_iter()
        .chain(teams)
        .chain(agents);
    let rows = groups.map(|(group, name, figures)| {
        let days = figures
            .days_to_verify
            .map(|days| (days * 10.0).round() / 10.0);
        json!([
            group,
            name,
            figures.drills,
            figures.scheduled,
            figures.on_cadence,
            figures.overdue_drills,
            figures.kept,
            figures.missed,
            figures.observed_runs,
            figures.unattended_runs,
            figures.open,
            figures.fixed,
            figures.verified,
            figures.accepted,
            figures.retired,
            figures.overdue_findings,
            figures.oldest_days,
            days
        ])
    });
    table(columns, rows)
}

pub fn coverage(program: &Program) -> String {
    let rows = program.coverage.iter().flat_map(|row| {
        row.cells
            .iter()
            .zip(FaultFamily::ALL)
            .map(|(cell, family)| match cell {
                Some(cell) => json!([row.agent, row.dependency, family, cell.state, cell.run]),
                None => json!([row.agent, row.dependency, family, "never", null]),
            })
    });
    table("agent,dependency,fault,state,run", rows)
}

pub fn tool_coverage(program: &Program) -> String {
    let tools = program
        .coverage
        .iter()
        .flat_map(|row| row.tools.iter().map(move |tool| (row, tool)));
    let rows = tools.flat_map(|(row, tool)| {
        tool.cells
            .iter()
            .zip(FaultFamily::ALL)
            .map(move |(cell, family)| {
                let state = cell
                    .as_ref()
                    .map_or(json!("never"), |cell| json!(cell.state));
                let run = cell.as_ref().map(|cell| &cell.run);
                json!([row.agent, row.dependency, tool.tool, family, state, run])
            })
    });
    table("agent,dependency,tool,fault,state,run", rows)
}

/// A row for each week of the whole scope, then of each team.
pub fn trend(program: &Program) -> String {
    let teams = program
        .teams
        .iter()
        .map(|team| ("team", team.name.as_str(), &team.trend));
    let groups = [("all", "", &program.trend)].into_iter().chain(teams);
    let rows = groups.flat_map(|(group, name, trend)| {
        trend.iter().map(move |week| {
            let days = week.days_to_verify.map(|days| (days * 10.0).round() / 10.0);
            let WeekFigures {
                monday,
                kept,
                missed,
                opened,
                verified,
                ..
            } = week;
            json!([group, name, monday, kept, missed, opened, verified, days])
        })
    });
    table(
        "group,name,monday,kept,missed,opened,verified,days_to_verify",
        rows,
    )
}

pub fn game_days(program: &Program) -> String {
    let row = |day: &drillbook_core::program::DaySurprises| {
        json!([
            day.game_day,
            day.title,
            day.at.date_naive(),
            day.runs,
            day.surprises
        ])
    };
    table(
        "game_day,title,date,runs,surprises",
        program.game_days.iter().map(row),
    )
}

pub fn findings(findings: &[Finding]) -> String {
    let columns = "id,title,state,severity,drill,team,agent,owner,opened,due,overdue,regressed,verified,trials_remaining,ticket,fix,fix_link";
    let rows = findings.iter().map(|finding| {
        let (note, link) = (
            finding.fix.as_ref().map(|fix| &fix.note),
            finding.fix.as_ref().map(|fix| &fix.link),
        );
        let [regressed, verified] =
            [finding.regressed, finding.verified].map(|at| at.map(|at| at.date_naive()));
        json!([
            finding.id,
            finding.title,
            finding.state,
            finding.severity,
            finding.drill,
            finding.team,
            finding.agent,
            finding.owner,
            finding.opened.date_naive(),
            finding.due,
            finding.overdue,
            regressed,
            verified,
            finding.progress.remaining,
            finding.ticket,
            note,
            link
        ])
    });
    table(columns, rows)
}

pub fn incidents(incidents: &[Incident]) -> String {
    let rows = incidents.iter().map(
        |Incident {
             id,
             report,
             rehearsal,
             drill,
             run,
             ..
         }| {
            json!([
                id,
                report.title,
                report.occurred.date_naive(),
                report.agent,
                report.target,
                report.fault,
                rehearsal,
                drill,
                run,
                report.link
            ])
        },
    );
    table(
        "id,title,date,agent,target,fault,rehearsal,drill,run,link",
        rows,
    )
}

fn table(columns: &str, rows: impl Iterator<Item = impl Serialize>) -> String {
    let mut writer = ::csv::WriterBuilder::new()
        .terminator(::csv::Terminator::CRLF)
        .from_writer(vec![]);
    let cells = |row| {
        json!(row)
            .as_array()
            .into_iter()
            .flatten()
            .map(cell)
            .collect::<Vec<_>>()
    };
    let head: Vec<String> = columns.split(',').map(Into::into).collect();
    for record in [head].into_iter().chain(rows.map(cells)) {
        writer
            .write_record(record)
            .expect("each row has a cell for each column");
    }
    let bytes = writer.into_inner().expect("memory takes any write");
    // Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    format!("\u{feff}{}", String::from_utf8_lossy(&bytes))
}

/// A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe.
fn cell(value: &Value) -> String {
    const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    match value {
        Value::Null => String::new(),
        Value::String(text) => {
            // Some locales split at `;` or a tab, which would start a cell there too.
            let defuse = |part: &str| match part.trim_start_matches([' ', '"']).starts_with(FORMULA)
            {
                true => format!("'{part}"),
                false => part.into(),
            };
            text.split_inclusive([';', '\t', '\r', '\n'])
                .map(defuse)
                .collect()
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_becomes_a_formula_and_numbers_stay_numbers() {
        let rows = [json!([
            "=1+1",
            " @x",
            "a;-b",
            -9,
            "say \"hi\", twice",
            null
        ])];
        let row = "'=1+1,' @x,a;'-b,-9,\"say \"\"hi\"\", twice\",";
        assert_eq!(
            table("a,b,c,d,e,f", rows.iter()),
            format!("\u{feff}a,b,c,d,e,f\r\n{row}\r\n")
        );
    }
}
