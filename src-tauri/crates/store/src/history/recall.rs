//! Makes a call whole for a reader who has not gone through the run from its start.

use drillbook_core::run::Call;

use super::{Histories, Holding, Repeats, Texts};
use crate::calls::call_in;
use crate::chain::{Layer, decompress};
use crate::{BoxFuture, Result, Store};

const BATCHES_AT_ONCE: i64 = 8;

impl Store {
    /// As [`Histories::restore`], but looks back through the run for what `histories` lacks. Of each
    /// call in it, `histories` must have the latest entry before `seq`.
    pub(crate) async fn make_whole(
        &self,
        run: &str,
        histories: &mut Histories,
        seq: i64,
        call: &mut Call,
        holding: &Holding,
    ) -> Result<bool> {
        Ok(match holding {
            Holding::Shortened(repeats) if histories.get(repeats.call).is_none() => {
                let earlier = self.recall(run, histories, seq, repeats.call).await?;
                histories.restore_from(earlier, seq, call, holding)
            }
            _ => histories.restore(seq, call, holding),
        })
    }

    /// The texts of the latest entry of call `wanted` that comes before entry `before`.
    fn recall<'a>(
        &'a self,
        run: &'a str,
        histories: &'a Histories,
        mut before: i64,
        mut wanted: u64,
    ) -> BoxFuture<'a, Result<Option<Texts>>> {
        Box::pin(async move {
            let mut later = Vec::new();
            let mark = |id: u64| format!(r#""kind":"call","id":{id},"#);
            let mut wanted_mark = mark(wanted);
            loop {
                let batches = self.traffic_before(run, before).await?;
                if batches.is_empty() {
                    return Ok(None);
                }
                for (first, frame) in batches {
                    let lines = decompress(&frame)?;
                    let lines: Vec<_> = (first..before).zip(lines.lines()).collect();
                    before = first;
                    for (seq, line) in lines.into_iter().rev() {
                        if !line.contains(&wanted_mark) {
                            continue;
                        }
                        match call_in(line, &self.shown)? {
                            Some((call, Holding::Whole)) => {
                                return Ok(Texts::of(&call).and_then(|texts| grown(texts, &later)));
                            }
                            Some((call, Holding::Shortened(repeats))) => {
                                (wanted, wanted_mark) = (repeats.call, mark(repeats.call));
                                later.push((call, repeats));
                            }
                            _ => return Ok(None),
                        }
                        if let Some(kept) = histories.get(wanted).filter(|kept| kept.seq < seq) {
                            return Ok(grown(kept.texts.clone(), &later));
                        }
                    }
                }
            }
        })
    }

    /// The latest first.
    async fn traffic_before(&self, run: &str, before: i64) -> Result<Vec<(i64, Vec<u8>)>> {
        let batches = sqlx::query_as(
            "SELECT first, lines FROM batches
             WHERE chain = (SELECT n FROM chains WHERE id = ?) AND first < ? AND layers & ?
             ORDER BY first DESC LIMIT ?",
        );
        let batches = batches.bind(run).bind(before).bind(Layer::Traffic as u8);
        Ok(batches
            .bind(BATCHES_AT_ONCE)
            .fetch_all(&self.reading)
            .await?)
    }
}

/// `later` has the latest first.
fn grown(texts: Texts, later: &[(Call, Repeats)]) -> Option<Texts> {
    let mut later = later.iter().rev();
    later.try_fold(texts, |texts, (call, repeats)| {
        texts.repeated_in(call, repeats)
    })
}
