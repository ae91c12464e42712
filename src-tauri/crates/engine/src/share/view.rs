//! The record as a reader will see it, with the parts that were not asked for left out.

use std::collections::{BTreeSet, HashMap};

use drillbook_core::entry::{Entry, is_withheld};
use drillbook_core::finding::{Finding, FindingSource, Findings};
use drillbook_core::game_day::GameDay;
use drillbook_core::run::{RunEvent, RunSummary};
use drillbook_report::document::Document;
use drillbook_report::site::Site;
use drillbook_report::story::{self, RunStory};
use drillbook_store::{CallQuery, Parts, RunFilter, Scope, Store};
use serde_json::Value;

use crate::{Engine, Error, Result};

/// What one page shows of a run. The export beside it has everything.
const PASSES_SHOWN: usize = 21;
const CALLS_SHOWN: u32 = 100;

/// An index into the site's runs, findings or days.
#[derive(Clone, Copy)]
pub(super) enum SharedItem {
    Run(usize),
    Finding(usize),
    Day(usize),
}

pub(super) struct View {
    /// Shows only the chosen parts.
    pub store: Store,
    pub site: Site,
    by_run: HashMap<String, Vec<usize>>,
    /// By id. Only a whole site has them.
    incidents: Vec<String>,
}

impl View {
    /// Every finished run, finding, game day and incident.
    pub async fn of_everything(engine: &Engine, parts: Parts) -> Result<Self> {
        let store = engine.store().sharing(parts).await?;
        let mut site = whole(engine, &store).await?;
        site.runs.retain(|run| run.ended.is_some());
        let (standing, incidents) = super::standing::of(engine, &store).await?;
        let view = Self::narrow(engine, Site { standing, ..site }, store, parts).await?;
        Ok(Self { incidents, ..view })
    }

    /// One run, finding or game day, with the runs and findings that belong to it.
    pub async fn of(engine: &Engine, typed: &str, parts: Parts) -> Result<(Self, SharedItem)> {
        let store = engine.store().sharing(parts).await?;
        let mut site = whole(engine, &store).await?;
        let id = identify(&site, typed)?;
        site.days.retain(|day| day.id == id);
        let finding = site.findings.iter().find(|finding| finding.id == id);
        let runs: BTreeSet<String> = match (site.days.first(), finding) {
            (Some(day), _) => day.runs().map(String::from).collect(),
            (_, Some(finding)) => runs_of(finding).map(String::from).collect(),
            _ => [id.clone()].into(),
        };
        let is_finding = finding.is_some();
        site.runs.retain(|run| runs.contains(&run.id));
        site.findings.retain(|finding| {
            if is_finding {
                finding.id == id
            } else {
                runs_of(finding).any(|run| runs.contains(run))
            }
        });
        let subject = match site.days.len() {
            _ if is_finding => SharedItem::Finding(0),
            0 => SharedItem::Run(0),
            _ => SharedItem::Day(0),
        };
        Ok((Self::narrow(engine, site, store, parts).await?, subject))
    }

    async fn narrow(engine: &Engine, mut site: Site, store: Store, parts: Parts) -> Result<Self> {
        if parts != Parts::ALL {
            for run in &mut site.runs {
                *run = store.run(&run.id).await?.ok_or_else(|| gone(&run.id))?;
            }
            for finding in &mut site.findings {
                let origin = store
                    .run(&origin_of(engine, finding).await?)
                    .await?
                    .unwrap_or_default();
                let said = store.about(&finding.id).await?;
                keep_what_shows(finding, &origin, &said);
            }
        }
        let mut by_run = HashMap::<String, Vec<usize>>::new();
        for (index, finding) in site.findings.iter().enumerate() {
            for run in runs_of(finding).collect::<BTreeSet<_>>() {
                by_run.entry(run.into()).or_default().push(index);
            }
        }
        Ok(Self {
            store,
            site,
            by_run,
            incidents: vec![],
        })
    }

    pub fn ids(&self) -> Vec<String> {
        let Site {
            runs,
            findings,
            days,
            ..
        } = &self.site;
        let ids = runs
            .iter()
            .map(|run| &run.id)
            .chain(findings.iter().map(|finding| &finding.id));
        ids.chain(days.iter().map(|day| &day.id))
            .chain(&self.incidents)
            .cloned()
            .collect()
    }

    pub fn findings_of(&self, run: &RunSummary) -> Vec<&Finding> {
        let indexes = self.by_run.get(&run.id).into_iter().flatten();
        indexes.map(|&index| &self.site.findings[index]).collect()
    }

    pub async fn page(&self, subject: SharedItem) -> Result<Document> {
        Ok(match subject {
            SharedItem::Run(index) => {
                let run = &self.site.runs[index];
                let mut page = story::run(&self.run_story(run).await?);
                let scope = Scope::Subjects(vec![run.id.clone()]);
                if !self.store.disclosure(&scope).await?.left_out.is_empty() {
                    page.say("They are left out of this copy, because they hold a person's name.");
                }
                page
            }
            SharedItem::Finding(index) => story::finding(&self.site.findings[index]),
            SharedItem::Day(index) => {
                let day = &self.site.days[index];
                let runs = self
                    .site
                    .runs
                    .iter()
                    .filter(|run| day.runs().any(|id| id == run.id));
                let runs: Vec<_> = runs.map(|run| (run, self.findings_of(run))).collect();
                story::game_day(day, &runs)
            }
        })
    }

    async fn run_story<'a>(&'a self, run: &'a RunSummary) -> Result<RunStory<'a>> {
        let outline = self.store.outline(&run.id).await?;
        let mut passes = Vec::new();
        for entry in &outline {
            if let Some(&RunEvent::PassStarted { pass }) = entry.event.as_run()
                && passes.len() < PASSES_SHOWN
            {
                let query = CallQuery {
                    pass: Some(pass),
                    limit: Some(CALLS_SHOWN),
                    without_history: Some(true),
                    ..Default::default()
                };
                let page = self.store.calls(&run.id, &query).await?;
                passes.push((pass, page.calls, page.actions));
            }
        }
        Ok(RunStory {
            run,
            outline,
            passes,
            findings: self.findings_of(run),
        })
    }
}

/// A finding's state depends on private text, so findings are folded whole and narrowed after.
async fn whole(engine: &Engine, shown: &Store) -> Result<Site> {
    let store = engine.store();
    let runs = store.runs(&RunFilter::default()).await?;
    let findings = Findings::fold(&runs, &store.entries("finding").await?, engine.now()).all;
    let days = GameDay::fold(&shown.entries("game_day").await?);
    Ok(Site {
        runs,
        findings,
        days,
        standing: Default::default(),
        signer: store.signer().into(),
    })
}

fn runs_of(finding: &Finding) -> impl Iterator<Item = &str> {
    finding
        .history
        .iter()
        .filter_map(|step| step.run.as_deref())
}

/// A run that showed the finding, with the expectations that the finding is bound to.
async fn origin_of(engine: &Engine, finding: &Finding) -> Result<String> {
    for seen in &finding.evidence {
        let drill = engine
            .store()
            .run(&seen.run)
            .await?
            .and_then(|run| run.drill);
        if drill.is_some_and(|drill| drill.expectations() == finding.plan.drill.expectations()) {
            return Ok(seen.run.clone());
        }
    }
    Ok(String::new())
}

fn gone(run: &str) -> Error {
    Error::not_found(format!(
        "Run {run} left the record just now, in a restore. Try again."
    ))
}

fn identify(site: &Site, typed: &str) -> Result<String> {
    let start = typed.trim().to_lowercase();
    let ids = site
        .runs
        .iter()
        .map(|run| &run.id)
        .chain(site.findings.iter().map(|finding| &finding.id));
    let fits = |id: &&String| !start.is_empty() && id.to_lowercase().starts_with(&start);
    let mut ids: Vec<_> = ids
        .chain(site.days.iter().map(|day| &day.id))
        .filter(fits)
        .collect();
    ids.sort_by_key(|id| id.len());
    match ids[..] {
        [] => Err(Error::not_found(format!(
            "There is no run, finding or game day `{typed}`. `drillbook runs` lists the runs."
        ))),
        [one, other, ..] if one.len() > start.len() => Err(Error::bad_input(format!(
            "`{typed}` could be {one} or {other}. Give more of the id."
        ))),
        _ => Ok(ids[0].clone()),
    }
}

/// Takes the drill's words from the run as it shows, and keeps what people wrote only if it
/// shows in their entries. So a page says no more than the export beside it.
fn keep_what_shows(finding: &mut Finding, origin: &RunSummary, said: &[Entry]) {
    let events: Vec<Value> = said
        .iter()
        .map(|entry| serde_json::json!(entry.event))
        .collect();
    let fields = events
        .iter()
        .filter_map(Value::as_object)
        .flat_map(|event| event.values());
    let mut showing: BTreeSet<&str> = fields.filter_map(Value::as_str).collect();
    showing.extend(origin.opened.owner.as_deref());
    let judgement = origin.judgement.iter();
    let checks = judgement
        .clone()
        .flat_map(|judgement| &judgement.trials)
        .flat_map(|trial| &trial.checks);
    showing.extend(checks.map(|check| &*check.happened));
    showing.extend(
        judgement
            .flat_map(|judgement| &judgement.surprises)
            .map(|surprise| &*surprise.sentence),
    );
    let shows = |text: &str| showing.contains(text) && !is_withheld(text);
    let keep = |text: &mut Option<String>| drop(text.take_if(|text| !shows(text)));

    let drill = origin.drill.as_ref();
    let expectations = drill.map_or(&[][..], |drill| drill.expectations());
    finding.prediction = match finding.source {
        FindingSource::Surprise => std::mem::take(&mut finding.prediction),
        FindingSource::Note => "No observer sees again what one of them noted".into(),
        FindingSource::Prediction => {
            let shown = finding
                .subject
                .index_in(&finding.plan)
                .and_then(|index| expectations.get(index));
            shown.map_or("A prediction".into(), |expectation| expectation.sentence())
        }
    };
    if !shows(&finding.title) {
        finding.title.clone_from(&finding.harm);
    }
    finding.faults = drill
        .iter()
        .flat_map(|drill| &drill.faults)
        .map(|fault| fault.sentence())
        .collect();
    finding.drill_title = story::title_of(origin).into();
    finding.agent.clone_from(&origin.opened.agent);
    keep(&mut finding.owner);
    keep(&mut finding.ticket);
    finding.fix.iter_mut().for_each(|fix| keep(&mut fix.link));
    for step in &mut finding.history {
        keep(&mut step.by);
        keep(&mut step.text);
    }
    for seen in finding
        .evidence
        .iter_mut()
        .filter(|seen| !shows(&seen.happened))
    {
        seen.happened.clear();
    }
}
