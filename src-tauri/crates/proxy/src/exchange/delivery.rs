//! Writes a reply to the agent, with the faults that strike in the middle of it.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::drill::{FaultKind, Moment};

use super::{Exchange, Fate, kept};
use crate::faults::Effect;
use crate::outlet::{Outlet, Turn};

/// Lets the first half of a reply reach the socket before an outage cuts it.
const TIME_TO_FLUSH: Duration = Duration::from_millis(25);

impl Exchange {
    /// `wire` is the whole reply, framed for its transport. Returns whether all of it was sent.
    pub async fn deliver(&self, wire: Bytes, outlet: &Outlet) -> bool {
        let turn = outlet.turn().await;
        let Some(rest) = self.strike_midway(wire, &turn, outlet).await else {
            return false;
        };
        let Some(last) = self.send_all_but_last(rest, &turn, outlet).await else {
            return false;
        };
        // The record comes first, so that it is never behind what the agent does next.
        if !outlet.is_closed() {
            self.delivered();
        }
        turn.send(last).await
    }

    /// Sends the first half of a reply and strikes. Returns what is still to be sent.
    pub async fn strike_midway(&self, wire: Bytes, turn: &Turn, outlet: &Outlet) -> Option<Bytes> {
        while let Some(drip) = self.next_strike(|strike| strike.fault.inject == FaultKind::Drip) {
            if let Some(Effect::Drip(pace)) = self.fire(&drip, &wire, None) {
                self.state().pace = Some(pace);
            }
        }
        let strikes = self.state().strikes.clone();
        let mut faults = strikes
            .iter()
            .filter(|strike| strike.moment == Moment::MidReply)
            .map(|strike| &strike.fault);
        let Some(first) = faults.clone().next() else {
            return Some(wire);
        };
        let is_stream = self.state().is_stream;
        let Some(cut) = self.form.cut(&wire, is_stream, first.inside) else {
            return Some(wire);
        };
        let is_live = |index| self.pass.triggers().is_live(index, self.pass.elapsed());
        let is_final = faults
            .any(|fault| !matches!(fault.inject, FaultKind::Delay | FaultKind::Freeze))
            && strikes.iter().all(|strike| is_live(strike.index));
        let head = if is_final {
            cut.head
        } else {
            wire.slice(..cut.resume_at)
        };

        let last = self.send_all_but_last(head.clone(), turn, outlet).await?;
        turn.send(last).await;
        self.pass.sleep(TIME_TO_FLUSH).await;
        let seen = self.form.read_partial(&head, is_stream).map(kept);
        self.edit(|call| call.delivered = seen);
        let step = self.strike(Moment::MidReply, &mut Bytes::new(), None).await;
        match self.settle(step) {
            Fate::Pass | Fate::Answer(_) => {
                self.edit(|call| call.delivered = None);
                return Some(wire.slice(cut.resume_at..));
            }
            Fate::Silence => self.keep_silent(outlet).await,
            Fate::Disconnect => outlet.sever().await,
        }
        None
    }

    /// Keeps the stream open, and silent, until the agent gives up or the pass ends.
    pub async fn keep_silent(&self, outlet: &Outlet) {
        self.pass.over.run_until_cancelled(outlet.closed()).await;
        self.close();
        outlet.sever().await;
    }

    /// Drips `bytes` if a fault says so. Returns the part that is left to send at once.
    pub async fn send_all_but_last(
        &self,
        mut bytes: Bytes,
        turn: &Turn,
        outlet: &Outlet,
    ) -> Option<Bytes> {
        let Some(pace) = self.state().pace else {
            return Some(bytes);
        };
        while bytes.len() > pace.bytes {
            if !turn.send(bytes.split_to(pace.bytes)).await || !self.wait(pace.every).await {
                self.close();
                outlet.sever().await;
                return None;
            }
        }
        Some(bytes)
    }
}

/// Delivers one message that answers several calls, as a batch does.
pub async fn deliver_together(calls: &[Arc<Exchange>], wire: Bytes, outlet: &Outlet) -> bool {
    let leader = calls
        .iter()
        .find(|call| call.strikes_at(Moment::MidReply))
        .or(calls.first());
    let Some(leader) = leader else {
        return outlet.send(wire).await;
    };
    let is_sent = leader.deliver(wire, outlet).await;
    for call in calls {
        if is_sent {
            call.delivered()
        } else {
            call.close()
        }
    }
    is_sent
}
