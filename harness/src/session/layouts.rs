//! Preparing rows in other layouts of their code, when a gate asks for that.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use analysis::FollowUp;
use anyhow::{Context, Result, ensure};
use run_format::{LAYOUTS, Protocol};
use toolbox::{Cache, progress};

use super::Session;
use crate::{Host, Launch, host::failure_from, in_parallel, layout, passes::Rig, rows::Source};

/// A row, one of its programs, and a layout.
type Place = (usize, usize, u32);

/// What a session keeps so that it can prepare its rows again.
pub(super) struct Layouts {
    hosts: Vec<Box<dyn Host>>,
    cache: Cache,
    prepared: RefCell<BTreeMap<Place, Result<Launch, String>>>,
}

impl Session {
    /// Lets the gate try other layouts. `hosts` are those that the session was prepared with.
    #[must_use]
    pub fn with_layouts(self, hosts: Vec<Box<dyn Host>>, cache: Cache) -> Self {
        Self { layouts: Some(Layouts { hosts, cache, prepared: RefCell::default() }), ..self }
    }

    /// The rows of a pass, each with a program that it starts there.
    fn programs_in(&self, pass: &FollowUp) -> BTreeSet<(usize, usize)> {
        let mut programs = BTreeSet::from_iter(pass.start_ups.iter().map(|&row| (row, 0)));
        for (&case, rows) in &pass.rows {
            let program = if self.manifest.protocol == Protocol::Paired { 0 } else { case };
            programs.extend(rows.iter().map(|&row| (row, program)));
        }
        programs
    }
}

impl Rig for Session {
    fn yardstick(&self) -> Option<Vec<u64>> {
        self.stopwatch.yardstick()
    }

    fn lay_out(&self, pass: &FollowUp) -> Vec<(usize, String)> {
        let (mut launches, mut refusals) = (BTreeMap::new(), BTreeMap::new());
        if let Some(wanted) = pass.layout {
            let programs = self.programs_in(pass);
            let Some(layouts) = &self.layouts else {
                return programs
                    .into_iter()
                    .map(|(row, _)| (row, "this session cannot build".to_owned()))
                    .collect();
            };
            // All layouts are made at once, on every core, and so no pass is spent on a row that lacks one.
            let places = programs
                .iter()
                .flat_map(|&(row, program)| (1..LAYOUTS).map(move |layout| (row, program, layout)));
            let places = Vec::from_iter(places);
            layouts.prepare(&places, &self.sources, self.manifest.protocol);
            for place @ (row, program, layout) in places {
                match &layouts.prepared.borrow()[&place] {
                    Ok(launch) if layout == wanted => _ = launches.insert((row, program), launch.clone()),
                    Ok(_) => {}
                    Err(reason) => _ = refusals.insert(row, reason.clone()),
                }
            }
        }
        self.launches.set_layout(launches);
        refusals.into_iter().collect()
    }
}

impl Layouts {
    fn prepare(&self, places: &[Place], sources: &[Source], protocol: Protocol) {
        let Self { hosts, cache, prepared } = self;
        let missing =
            Vec::from_iter(places.iter().copied().filter(|place| !prepared.borrow().contains_key(place)));
        let Some(&(row, ..)) = missing.first() else { return };
        let one = |&(row, program, layout): &Place| -> Result<Launch> {
            let (host, built) = (&hosts[sources[row].host], &sources[row].programs[program]);
            ensure!(!host.is_trained(), "a trained build is laid out by its profile");
            let laid_out =
                layout::laid_out(built, layout, cache)?.context("its code cannot be laid out anew")?;
            Ok(host.prepare_under(protocol, &laid_out.program, cache)?.launch)
        };
        let doing = format!("laying out the builds anew for {}", hosts[sources[row].host].name());
        let Ok(results) = progress::step(&doing, || {
            Ok::<_, std::convert::Infallible>(in_parallel(&missing, |place| progress::muted(|| one(place))))
        });
        let results = results.into_iter().map(|result| result.map_err(|error| failure_from(&error).reason));
        prepared.borrow_mut().extend(missing.into_iter().zip(results));
    }
}
