//! The gate in front of `tier: production`.

use std::path::PathBuf;
use std::sync::Arc;

use drillbook_core::checklist::Observer;
use drillbook_core::drill::Tier;
use drillbook_core::entry::Event;
use drillbook_core::production::{ProductionCondition, ProductionNeed, ProductionReview, Request};
use drillbook_core::program::ProgramEvent;
use serde::{Deserialize, Serialize};

use crate::drills::{DrillFile, edited_elsewhere};
use crate::findings::sealed;
use crate::folds::Folded;
use crate::typed::{optional, required};
use crate::{Engine, Error, ErrorCode, Result};

commands!(production_readiness, approve_production);

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct ReadinessInput {
    pub path: PathBuf,
    pub facilitator: Option<String>,
    pub observers: Option<Vec<Observer>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Readiness {
    pub drill: String,
    pub tier: Tier,
    /// The drill as shown. `approve_production` takes it back.
    pub digest: String,
    pub ready: bool,
    pub conditions: Vec<ProductionCondition>,
}

/// What a run of this drill in production would still need. A staging drill can be asked too.
pub async fn production_readiness(engine: &Engine, input: ReadinessInput) -> Result<Readiness> {
    let (file, observers) = (
        engine.load_drill(&input.path)?,
        input.observers.unwrap_or_default(),
    );
    readiness(engine, &file, input.facilitator.as_deref(), &observers).await
}

async fn readiness(
    engine: &Engine,
    file: &DrillFile,
    facilitator: Option<&str>,
    observers: &[Observer],
) -> Result<Readiness> {
    let record = TrackRecord::read(engine).await?;
    let conditions = record
        .review(file, facilitator, observers)
        .into_conditions();
    let request = Request {
        plan: &sealed(file),
        opted_in: record.opted_in,
        facilitator,
        observers,
    };
    Ok(Readiness {
        drill: file.drill.id.clone(),
        tier: file.drill.environment.tier,
        digest: request.digest(),
        ready: conditions.iter().all(|condition| condition.lacks.is_none()),
        conditions,
    })
}

/// The record and the settings at one moment.
pub(crate) struct TrackRecord {
    engine: Engine,
    folded: Arc<Folded>,
    opted_in: bool,
}

impl TrackRecord {
    pub async fn read(engine: &Engine) -> Result<Self> {
        let (folded, opted_in) = (engine.folded().await?, engine.settings()?.production);
        Ok(Self {
            engine: engine.clone(),
            folded,
            opted_in,
        })
    }

    pub fn review(
        &self,
        file: &DrillFile,
        facilitator: Option<&str>,
        observers: &[Observer],
    ) -> ProductionReview {
        let Folded {
            runs,
            findings,
            program,
            ..
        } = &*self.folded;
        // A practice drill must not borrow the record of a real one with the same id.
        let opted_in = self.opted_in && !self.engine.is_practice(&file.path);
        let request = Request {
            plan: &sealed(file),
            opted_in,
            facilitator,
            observers,
        };
        request.review(runs, findings, program, self.engine.now())
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct ApproveProduction {
    pub path: PathBuf,
    pub by: String,
    pub reason: Option<String>,
    /// The digest of the drill that the approver read.
    pub digest: Option<String>,
}

/// Signs for one run of the drill as it now stands. Only an earned run can be signed for.
pub async fn approve_production(engine: &Engine, input: ApproveProduction) -> Result<Readiness> {
    let (by, text) = (
        required("The approver's name", input.by)?,
        optional("The reason", input.reason)?,
    );
    let file = engine.load_drill(&input.path)?;
    let Readiness {
        drill,
        tier,
        digest,
        conditions,
        ..
    } = readiness(engine, &file, None, &[]).await?;
    if tier != Tier::Production {
        return Err(Error::bad_input(
            "This drill is for staging, which needs no approver.",
        ));
    }
    if input.digest.is_some_and(|read| read != digest) {
        return Err(edited_elsewhere());
    }
    let on_the_day = |need| matches!(need, ProductionNeed::Approver | ProductionNeed::Observer);
    let unearned = conditions
        .iter()
        .filter(|condition| condition.lacks.is_some() && !on_the_day(condition.need));
    let unearned: Vec<_> = unearned
        .map(|condition| condition.sentence.as_str())
        .collect();
    if !unearned.is_empty() {
        let message = format!("There is nothing to sign for yet. {}", unearned.join(" "));
        return Err(Error::new(ErrorCode::Refused, message));
    }
    let event = ProgramEvent::ProductionApproved { by, text, digest };
    engine.store().append(&drill, Event::Program(event)).await?;
    readiness(engine, &file, None, &[]).await
}
