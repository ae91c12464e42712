//! Checks a record with nothing but the record itself.

use std::collections::BTreeSet;
use std::path::Path;

use drillbook_core::entry::Event;
use drillbook_core::judge::{Judge, Judgement, Outcome, RULES, Verdict};
use drillbook_core::run::RunEvent;
use serde::Serialize;

use crate::chain::{Checked, Defect, Head, check, decompress, start_of};
use crate::file::{Manifest, Reader, Scope};
use crate::history::Histories;
use crate::{BoxFuture, Error, Part, Parts, Result, Store, trust};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Verification {
    pub entries: u64,
    pub runs: Vec<VerifiedRun>,
    /// The keys that signed entries.
    pub signers: Vec<String>,
    /// The key that signed the file or folder as a whole.
    pub exporter: Option<String>,
    /// Parts that some entry comes without.
    pub withheld: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct VerifiedRun {
    pub run: String,
    pub drill: String,
    pub signer: String,
    pub verdict: Option<Verdict>,
    pub recomputed: Recomputed,
    /// Passes whose results rest on a secret or on the end of a long body. The record has neither,
    /// so it gives those results on the signer's word.
    pub judged_on_the_wire: u32,
}

/// Whether the verdict was worked out again from the entries, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Recomputed {
    Yes,
    NoVerdict,
    PartsWithheld,
    OtherRules,
}

/// Verifies an export or a published folder. If any keys are `pinned`, no other may have signed.
pub async fn verify(path: &Path, pinned: &[String]) -> Result<Verification> {
    let pinned = pinned
        .iter()
        .map(|key| trust::parse_key(key))
        .collect::<Result<Vec<_>>>()?;
    let path = path.to_owned();
    let verified = tokio::task::spawn_blocking(move || verify_path(&path)).await;
    let verified = verified.map_err(|cause| Error::Unverified(cause.to_string()))??;
    let mut signers = verified.signers.iter().chain(&verified.exporter);
    match signers.find(|key| !pinned.is_empty() && !pinned.contains(key)) {
        Some(key) => Err(Error::Unverified(format!(
            "it was signed by {key}, which is not pinned"
        ))),
        None => Ok(verified),
    }
}

fn verify_path(path: &Path) -> Result<Verification> {
    let mut audit = Audit::default();
    let exporter = if path.is_dir() {
        let manifest = Manifest::read(path)?;
        // The exports first, because they can say which entry is wrong.
        for file in manifest.records(path).iter().filter(|file| file.is_file()) {
            audit.file(file)?;
        }
        manifest.check_files(path)?;
        manifest.signer
    } else {
        audit.file(path)?
    };
    Ok(Verification {
        exporter: Some(exporter),
        ..audit.finish()
    })
}

impl Store {
    /// Verifies every chain in the database.
    pub fn verify(&self) -> BoxFuture<'_, Result<Verification>> {
        Box::pin(async move {
            let unverified = |cause| Error::Unverified(format!("this folder's record: {cause}"));
            let mut audit = Audit::default();
            for head in self.heads(&Scope::Everything).await? {
                let mut from = 0;
                while let batches @ [_, ..] = &self.page(&head.id, None, &mut from).await?[..] {
                    for batch in batches.iter().filter(|batch| batch.first < head.length) {
                        let lines = decompress(&batch.lines)
                            .map_err(|error| unverified(error.to_string()))?;
                        audit
                            .batch(lines)
                            .map_err(|defect| unverified(defect.cause))?;
                    }
                }
                if audit.head.as_ref() != Some(&head) {
                    return Err(unverified(format!(
                        "the last entries of {} are missing",
                        head.id
                    )));
                }
            }
            Ok(audit.finish())
        })
    }
}

/// Follows chains, one after another.
#[derive(Default)]
struct Audit {
    head: Option<Head>,
    chains: BTreeSet<String>,
    signers: BTreeSet<String>,
    entries: u64,
    withheld: Parts,
    runs: Vec<VerifiedRun>,
    judge: Judge,
    histories: Histories,
    /// Why the current run's verdict cannot be recomputed.
    obstacle: Option<Recomputed>,
    /// A check may read any text of the drill, so with some withheld a difference proves nothing.
    seal_is_partial: bool,
}

impl Audit {
    fn file(&mut self, path: &Path) -> Result<String> {
        let mut reader = Reader::open(path)?;
        while let Some(lines) = reader.next_batch()? {
            self.batch(lines).map_err(|defect| reader.defect(defect))?;
        }
        reader.finish()
    }

    fn batch(&mut self, lines: String) -> Result<(), Defect> {
        let (chain, _) = start_of(&lines)?;
        let head = self.head.take().filter(|head| head.id == chain);
        let Checked {
            head,
            batch,
            mut events,
        } = check(head, lines)?;
        if batch.first == 0 {
            self.begin_chain(&head)
                .map_err(|cause| Defect { line: 0, cause })?;
        }
        self.entries += events.len() as u64;
        self.withheld.0 |= batch.withheld.0;
        let events = events.iter_mut().enumerate().filter(|_| head.is_run());
        for (line, (_, event, withheld, holding)) in events {
            if let Some(Event::Run(RunEvent::Call(call))) = event
                && !self
                    .histories
                    .restore(batch.first + line as i64, call, holding)
            {
                *withheld = withheld.with(Part::Bodies);
            }
            let event = event.as_ref().and_then(Event::as_run);
            self.rejudge(event, *withheld)
                .map_err(|cause| Defect { line, cause })?;
        }
        self.head = Some(head);
        Ok(())
    }

    fn begin_chain(&mut self, head: &Head) -> Result<(), String> {
        if !self.chains.insert(head.id.clone()) {
            return Err(format!("{} appears twice", head.id));
        }
        self.signers.insert(head.signer.clone());
        if head.is_run() {
            (self.judge, self.obstacle, self.seal_is_partial) = (Judge::default(), None, false);
            self.histories = Histories::default();
            let (run, signer, drill) = (head.id.clone(), head.signer.clone(), String::new());
            let recomputed = Recomputed::NoVerdict;
            self.runs.push(VerifiedRun {
                run,
                drill,
                signer,
                verdict: None,
                recomputed,
                judged_on_the_wire: 0,
            });
        }
        Ok(())
    }

    fn rejudge(&mut self, event: Option<&RunEvent>, withheld: Parts) -> Result<(), String> {
        let run = self.runs.last_mut().expect("a run's chain has begun");
        match event {
            None => self.obstacle = Some(Recomputed::OtherRules),
            Some(RunEvent::Judged(stored)) => {
                let other_rules = (stored.rules != RULES).then_some(Recomputed::OtherRules);
                run.verdict = Some(stored.verdict);
                run.recomputed = other_rules.or(self.obstacle).unwrap_or(Recomputed::Yes);
                if run.recomputed == Recomputed::Yes {
                    match agree(stored, &self.judge.judgement()) {
                        Ok(()) => {}
                        Err(_) if self.seal_is_partial => {
                            run.recomputed = Recomputed::PartsWithheld
                        }
                        Err(cause) => return Err(format!("run {} {cause}", run.run)),
                    }
                }
            }
            Some(_) if withheld.has(Part::Bodies) => {
                self.obstacle = Some(Recomputed::PartsWithheld)
            }
            Some(RunEvent::OnTheWire(_)) => run.judged_on_the_wire += 1,
            Some(RunEvent::Opened(opened)) => run.drill = opened.drill.clone(),
            Some(RunEvent::Sealed(_)) => self.seal_is_partial = withheld != Parts::NONE,
            Some(_) => {}
        }
        if let (Some(event), None) = (event, self.obstacle) {
            self.judge.observe(event);
        }
        Ok(())
    }

    fn finish(self) -> Verification {
        let (signers, withheld) = (self.signers.into_iter().collect(), self.withheld.list());
        Verification {
            entries: self.entries,
            runs: self.runs,
            signers,
            exporter: None,
            withheld,
        }
    }
}

fn agree(stored: &Judgement, recomputed: &Judgement) -> Result<(), String> {
    let outcomes = |judgement: &Judgement| -> Vec<(bool, Vec<Outcome>)> {
        let trials = judgement.trials.iter();
        trials
            .map(|trial| {
                (
                    trial.counted,
                    trial.checks.iter().map(|check| check.outcome).collect(),
                )
            })
            .collect()
    };
    let swept = |judgement: &Judgement| {
        judgement.sweep.as_ref().map(|sweep| {
            let harms: Vec<_> = sweep.harms.iter().map(|harm| harm.passes.clone()).collect();
            (sweep.tried, sweep.untried, sweep.cells.clone(), harms)
        })
    };
    if stored.verdict != recomputed.verdict {
        let (stored, recomputed) = (stored.verdict.word(), recomputed.verdict.word());
        Err(format!(
            "is recorded as {stored}, but its own entries make it {recomputed}"
        ))
    } else if outcomes(stored) != outcomes(recomputed) {
        Err("records results for its checks that its own entries do not give".into())
    } else if swept(stored) != swept(recomputed) {
        Err("records harms or fault sets that its own entries do not give".into())
    } else {
        Ok(())
    }
}
