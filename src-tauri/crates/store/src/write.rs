//! Appends entries signed by this installation.

use chrono::{DateTime, TimeDelta};
use drillbook_core::clock::Timestamp;
use drillbook_core::entry::{Entry, Event};
use drillbook_core::run::RunEvent;
use sqlx::{Sqlite, SqliteConnection, Transaction};

use crate::chain::{Draft, Head, is_id, seal, sha256};
use crate::parts::{Screen, split};
use crate::shown::RECENT_BATCHES;
use crate::{BoxFuture, Error, Result, Store, index};

/// How far another laptop's clock may be ahead and still have a reply sort after its entry.
const SKEW: TimeDelta = TimeDelta::hours(1);

impl Store {
    /// Records one fact and returns once it is on disk. `subject` is an id, and is public.
    pub fn append<'a>(&'a self, subject: &'a str, event: Event) -> BoxFuture<'a, Result<Entry>> {
        Box::pin(async move {
            let event = self.redactor.value(event);
            let mut screen = self.screen_for(subject, &event).await?;
            let mut draft = Draft::new(self.clock.now(), event, &mut screen)?;
            let mut transaction = self.begin().await?;
            let mut head = self.own_chain(&mut transaction, subject, &draft).await?;
            draft.at = after_the_latest(&mut transaction, &head, draft.at).await?;
            let seq = head.length.cast_unsigned();
            self.extend(&mut transaction, &mut head, std::slice::from_ref(&draft))
                .await?;
            transaction.commit().await?;
            let Draft { at, event, .. } = draft;
            Ok(Entry {
                chain: head.id,
                seq,
                subject: head.subject,
                at,
                trusted: true,
                event,
            })
        })
    }

    /// Records facts as they are, unredacted and with their own times, all or none. A run begins
    /// with its `Opened`.
    pub fn append_all(&self, facts: Vec<(String, Timestamp, Event)>) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let mut groups: Vec<(String, Screen, Vec<Draft>)> = Vec::new();
            for (subject, at, event) in facts {
                if groups.last().is_none_or(|group| group.0 != subject) {
                    groups.push((subject, Screen::default(), Vec::new()));
                }
                let (_, screen, drafts) = groups.last_mut().expect("one was just added");
                drafts.push(Draft::new(at, event, screen)?);
            }
            let mut transaction = self.begin().await?;
            for (subject, _, drafts) in &groups {
                for drafts in drafts.chunk_by(|one, next| one.topic == next.topic) {
                    let mut head = self
                        .own_chain(&mut transaction, subject, &drafts[0])
                        .await?;
                    self.extend(&mut transaction, &mut head, drafts).await?;
                }
            }
            Ok(transaction.commit().await?)
        })
    }

    /// Adds to a run that has no writer here: a note, or an observer's answer and the new verdict.
    pub async fn amend_run(&self, run: &str, events: Vec<RunEvent>) -> Result<()> {
        self.add_to_run(run, events, false).await.map(drop)
    }

    /// Ends a run whose engine died. False, with nothing added, if it already has a verdict.
    pub async fn close_run(&self, run: &str, events: Vec<RunEvent>) -> Result<bool> {
        self.add_to_run(run, events, true).await
    }

    fn add_to_run<'a>(
        &'a self,
        run: &'a str,
        events: Vec<RunEvent>,
        if_open: bool,
    ) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let events: Vec<_> = events
                .into_iter()
                .map(|event| self.redactor.value(Event::Run(event)))
                .collect();
            let Some(last) = events.last() else {
                return Ok(false);
            };
            let mut screen = self.screen_for(run, last).await?;
            let draft = |event| Draft::new(self.clock.now(), event, &mut screen);
            let drafts = events.into_iter().map(draft).collect::<Result<Vec<_>>>()?;
            let mut transaction = self.begin().await?;
            let judged = "SELECT 1 FROM runs JOIN chains ON n = chain WHERE id = ? AND judged";
            let judged = sqlx::query(judged)
                .bind(run)
                .fetch_optional(&mut *transaction)
                .await?;
            if if_open && judged.is_some() {
                return Ok(false);
            }
            for draft in drafts.chunks(1) {
                let mut head = self.own_chain(&mut transaction, run, &draft[0]).await?;
                self.extend(&mut transaction, &mut head, draft).await?;
            }
            transaction.commit().await?;
            Ok(true)
        })
    }

    /// A screen that knows the hosts already recorded about the subject, and the record's people.
    async fn screen_for(&self, subject: &str, event: &Event) -> Result<Screen> {
        let earlier = match event.as_run() {
            Some(RunEvent::Note(_)) => Vec::new(),
            Some(_) => self.outline(subject).await?,
            None => self.about(subject).await?,
        };
        let is_free = !split(event, &mut Screen::default())
            .map_err(Error::damaged)?
            .free_text
            .is_empty();
        let mut screen = Screen::knowing(
            self.people(if is_free { RECENT_BATCHES } else { 0 })
                .await?,
        );
        for entry in earlier {
            split(&entry.event, &mut screen).map_err(Error::damaged)?;
        }
        Ok(screen)
    }

    /// Takes the write lock, and moves the revision on.
    pub(crate) async fn begin(&self) -> Result<Transaction<'static, Sqlite>> {
        let begun = Box::pin(self.writing.begin_with("BEGIN IMMEDIATE"));
        let mut transaction = crate::waiting::for_lock(&self.home, begun).await?;
        let bump = sqlx::query("UPDATE installation SET revision = revision + 1");
        bump.execute(&mut *transaction).await?;
        Ok(transaction)
    }

    pub(crate) async fn extend(
        &self,
        database: &mut SqliteConnection,
        head: &mut Head,
        mut drafts: &[Draft],
    ) -> Result<()> {
        while !drafts.is_empty() {
            let batch = seal(head, &self.key, drafts);
            let (sealed, rest) = drafts.split_at((head.length - batch.first) as usize);
            let events: Vec<_> = (batch.first..)
                .zip(sealed)
                .map(|(seq, entry)| (seq, entry.at, &entry.event))
                .collect();
            index::insert(database, head, &batch, &events).await?;
            drafts = rest;
        }
        Ok(())
    }

    /// A run that was made here has its own chain. Everything else goes in a chain for this
    /// database, topic and subject, so that no two installations ever write to one chain.
    async fn own_chain(
        &self,
        database: &mut SqliteConnection,
        subject: &str,
        draft: &Draft,
    ) -> Result<Head> {
        check_id(subject)?;
        if let Some(event) = draft.event.as_run() {
            let is_note = matches!(event, RunEvent::Note(_));
            match index::head(database, subject).await? {
                None if matches!(event, RunEvent::Opened(_)) => {
                    return Ok(Head::new(subject, "run", subject, self.signer()));
                }
                None => return Err(crate::read::no_such_run(subject)),
                Some(head) if head.is_run() && head.signer == self.signer() => {
                    if !is_note {
                        refuse_if_pruned(database, subject).await?;
                    }
                    return Ok(head);
                }
                Some(_) if is_note => {}
                Some(_) => {
                    return Err(Error::Refused(format!(
                        "run {subject} was made by another installation, which alone can add to it; add a note instead"
                    )));
                }
            }
        }
        let log = sqlx::query_scalar("SELECT log FROM installation");
        let log: String = log.fetch_one(&mut *database).await?;
        let id = &sha256(&format!(
            "{} {log} {} {subject}",
            self.signer(),
            draft.topic
        ))[..32];
        let known = index::head(database, id).await?;
        Ok(known.unwrap_or_else(|| Head::new(id, &draft.topic, subject, self.signer())))
    }
}

pub fn check_id(id: &str) -> Result<()> {
    let refusal = || format!("`{id}` is not an id; use letters, digits, `.`, `_`, `:` and `-`");
    if is_id(id) {
        Ok(())
    } else {
        Err(Error::Refused(refusal()))
    }
}

/// Judging again without the bodies could turn the verdict.
async fn refuse_if_pruned(database: &mut SqliteConnection, run: &str) -> Result<()> {
    let pruned = sqlx::query_scalar("SELECT pruned FROM chains WHERE id = ?").bind(run);
    if pruned.fetch_one(database).await? {
        return Err(Error::Refused(format!(
            "run {run} was pruned, so its verdict is final; add a note, or run the drill again"
        )));
    }
    Ok(())
}

/// Readers sort by time, so an entry must not be dated before one that its author had seen.
async fn after_the_latest(
    database: &mut SqliteConnection,
    head: &Head,
    now: Timestamp,
) -> Result<Timestamp> {
    let latest: Option<i64> = sqlx::query_scalar(
        "SELECT max(last_at + (id != ?)) FROM chains WHERE subject = ? AND last_at < ?",
    )
    .bind(&head.id)
    .bind(&head.subject)
    .bind((now + SKEW).timestamp_micros())
    .fetch_one(database)
    .await?;
    Ok(latest
        .and_then(DateTime::from_timestamp_micros)
        .map_or(now, |latest| latest.max(now)))
}
