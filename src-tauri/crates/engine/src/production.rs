//! The gate in front of `tier: production`.

use std::path::PathBuf;

use drillbook_core::checklist::{Observer, Refusal, Step};
use drillbook_core::drill::Tier;
use drillbook_core::entry::Event;
use drillbook_core::production::{ProductionCondition, ProductionNeed, Request};
use drillbook_core::program::ProgramEvent;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::drills::{DrillFile, edited_elsewhere};
use crate::findings::sealed;
use crate::typed::{optional, required};
use crate::{Engine, Error, ErrorCode, Result};

commands!(production_readiness, approve_production);

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct ReadinessInput {
    pub path: PathBuf,
    pub facilitator: Option<String>,
    pub observers: Option<Vec<Observer>>,
}

#[derive(Debug, Serialize, TS)]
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
    let (file, observers) = (DrillFile::load(&input.path)?, input.observers.unwrap_or_default());
    readiness(engine, &file, input.facilitator.as_deref(), &observers).await
}

async fn readiness(
    engine: &Engine,
    file: &DrillFile,
    facilitator: Option<&str>,
    observers: &[Observer],
) -> Result<Readiness> {
    let (folded, plan) = (engine.folded().await?, &sealed(file));
    // A practice drill must not borrow the record of a real one with the same id.
    let opted_in = engine.settings()?.production && !engine.is_practice(&file.path);
    let request = Request { plan, opted_in, facilitator, observers };
    let conditions =
        request.conditions(&folded.runs, &folded.findings, &folded.program, engine.now());
    Ok(Readiness {
        drill: file.drill.id.clone(),
        tier: file.drill.environment.tier,
        digest: request.digest(),
        ready: conditions.iter().all(|it| it.lacks.is_none()),
        conditions,
    })
}

/// They refuse the staging check, so that not even the abort test starts a production agent.
pub async fn objections(
    engine: &Engine,
    file: &DrillFile,
    facilitator: Option<&str>,
    observers: &[Observer],
) -> Result<Vec<Refusal>> {
    if file.drill.environment.tier == Tier::Staging {
        return Ok(vec![]);
    }
    let conditions = readiness(engine, file, facilitator, observers).await?.conditions;
    let refusal = |it: ProductionCondition| Refusal {
        step: Step::Staging,
        message: format!("This drill is for production, which must be earned. {}", it.sentence),
    };
    Ok(conditions.into_iter().filter(|it| it.lacks.is_some()).map(refusal).collect())
}

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct ApproveProduction {
    pub path: PathBuf,
    pub by: String,
    pub reason: Option<String>,
    /// The digest of the drill that the approver read.
    pub digest: Option<String>,
}

/// Signs for one run of the drill as it now stands. Only an earned run can be signed for.
pub async fn approve_production(engine: &Engine, input: ApproveProduction) -> Result<Readiness> {
    let (by, text) =
        (required("The approver's name", input.by)?, optional("The reason", input.reason)?);
    let file = DrillFile::load(&input.path)?;
    let Readiness { drill, tier, digest, conditions, .. } =
        readiness(engine, &file, None, &[]).await?;
    if tier != Tier::Production {
        return Err(Error::bad_input("This drill is for staging, which needs no approver."));
    }
    if input.digest.is_some_and(|read| read != digest) {
        return Err(edited_elsewhere());
    }
    let on_the_day = |need| matches!(need, ProductionNeed::Approver | ProductionNeed::Observer);
    let unearned = conditions.iter().filter(|it| it.lacks.is_some() && !on_the_day(it.need));
    let unearned: Vec<_> = unearned.map(|it| it.sentence.as_str()).collect();
    if !unearned.is_empty() {
        let message = format!("There is nothing to sign for yet. {}", unearned.join(" "));
        return Err(Error::new(ErrorCode::Refused, message));
    }
    let event = ProgramEvent::ProductionApproved { by, text, digest };
    engine.store().append(&drill, Event::Program(event)).await?;
    readiness(engine, &file, None, &[]).await
}
