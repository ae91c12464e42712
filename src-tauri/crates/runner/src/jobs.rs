//! Trials side by side. Each job has a rig of its own: a proxy, servers and a scratch folder. The
//! run still has one guard, and one channel into its record.

use drillbook_core::run::Counterpart;

use crate::{Error, Result, Rig, RigSetup};

impl Rig {
    /// Builds rigs until there are `jobs`. If that fails, the whole run has been closed.
    pub async fn widen(&mut self, jobs: u32, setup: &RigSetup) -> Result<()> {
        let Err(error) = self.add_rigs(jobs, setup).await else {
            return Ok(());
        };
        let left = self.close().await.map(|stopped| stopped.left);
        Err(match left.filter(|left| !left.is_empty()) {
            Some(left) => Error::unconfirmed(&left),
            None => setup.redacted(error),
        })
    }

    async fn add_rigs(&mut self, jobs: u32, setup: &RigSetup) -> Result<()> {
        if let Some(refusal) = setup.drill.jobs_refusal(jobs) {
            return Err(Error::setup(refusal));
        }
        for _ in 1..jobs {
            let (control, first) = (self.control.clone(), Some(&self.proxy));
            let mut rig = Box::pin(Self::assemble(control, setup, self.events(), first)).await?;
            let pairs = rig.places().into_iter().zip(self.places());
            rig.counterparts = pairs
                .map(|(own, first)| Counterpart { own, first })
                .collect();
            self.beside.push(rig);
        }
        Ok(())
    }

    /// This rig, and then the others.
    pub fn jobs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.beside)
    }

    /// What its agent is told that another job's is not.
    fn places(&self) -> Vec<String> {
        let names = self.drill.dependencies.keys();
        let routes = names.filter_map(|name| self.proxy.route(name));
        let places = routes.flat_map(|route| route.address.into_iter().chain(route.command));
        places.chain([self.scratch_name()]).collect()
    }
}
