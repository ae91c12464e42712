//! A count of calls, and the first few of them.

const NAMED_CALLS: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub count: u64,
    pub calls: Vec<u64>,
}

impl Tally {
    pub fn of(calls: impl IntoIterator<Item = u64>) -> Self {
        let mut tally = Self::default();
        calls.into_iter().for_each(|call| tally.add(call));
        tally
    }

    pub fn add(&mut self, call: u64) {
        self.count += 1;
        self.name(call);
    }

    /// Points at a call without counting it.
    pub fn name(&mut self, call: u64) {
        if self.calls.len() < NAMED_CALLS && !self.calls.contains(&call) {
            self.calls.push(call);
        }
    }
}
