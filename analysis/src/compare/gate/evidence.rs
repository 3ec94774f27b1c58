//! All that the runs hold for a gate, before any threshold is applied.

use run_format::{LAYOUTS, Metric, Protocol, Row};
use serde::Serialize;

use super::obstacles::Obstacles;
use crate::{
    compare::{
        change::Estimates,
        matching::Matches,
        mean::{Mean, Observation, means_of},
        side::Side,
        sides::{Observed, Sides, Subject},
    },
    estimate::Estimate,
};

#[derive(Debug)]
pub(in crate::compare) struct Evidence {
    pub(super) checks: Vec<Check>,
    /// Each pair of rows that has several cases, with B's id and the mean over them.
    pub(super) overall: Vec<([usize; 2], String, Estimate)>,
    pub(super) controls: Vec<Control>,
    pub(super) obstacles: Obstacles,
    /// Whether this is the run's own gate, for which `bench` measures on. `compare` has only what is stored.
    pub(super) can_measure: bool,
}

/// One time of one case, in one pair of rows. Each must be within the threshold.
#[derive(Debug)]
pub(super) struct Check {
    /// In A and in B.
    pub(super) rows: [usize; 2],
    /// B's.
    pub(super) row: String,
    /// Its index in B, and its name.
    pub(super) case: Option<(usize, String)>,
    pub(super) quantity: Quantity,
    pub(super) ratio: Estimate,
    pub(super) a_ns: f64,
    /// B's fresh processes that the ratio rests on.
    pub(super) processes: usize,
    pub(super) layouts: Layouts,
    /// B runs another module of the user's than A does.
    pub(super) is_changed_module: bool,
    /// A guess at the seconds that laying B out anew would take.
    pub(super) layout_cost: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Quantity {
    /// The time that ranks the rows: a whole process, a timed region or one iteration.
    Time,
    /// A module's `_start` alone, so that an engine's start-up dilutes nothing.
    Execution,
    /// Of a program whose time is that of its region.
    WholeProcess,
    /// Of a library, whose time is that of a call.
    StartUp,
}

#[derive(Debug, Clone)]
pub(super) enum Layouts {
    Untried,
    /// Some are measured, but too few to judge by.
    Begun,
    Measured(LayoutEffect),
    Unavailable(String),
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(super) struct LayoutEffect {
    /// B over A, in the passes before any layout was tried.
    pub(super) as_built: f64,
    #[serde(skip)]
    pub(super) passes_as_built: usize,
    /// B in its best layout over A in its own best.
    pub(super) at_best: f64,
    /// For A and for B, the worst layout's time over the best's.
    pub(super) spread: [f64; 2],
}

/// A row against a second copy of itself, on one case. The true ratio is 1.
#[derive(Debug)]
pub(super) struct Control {
    pub(super) rows: [usize; 2],
    pub(super) case: (usize, String),
    pub(super) ratio: f64,
}

impl Quantity {
    fn metric(self) -> Metric {
        match self {
            Self::Time => Metric::TIME,
            Self::Execution => Metric::EXECUTION_TIME,
            Self::WholeProcess => Metric::WALL_TIME,
            Self::StartUp => Metric::START_UP,
        }
    }

    /// A change of less than this is always within the threshold. A module that does next to nothing has times of
    /// microseconds, of which no percentage can be measured or felt.
    pub(super) fn resolution_ns(self) -> f64 {
        match self {
            Self::Time | Self::WholeProcess => 0.0,
            Self::Execution => 50e3,
            Self::StartUp => 500e3,
        }
    }
}

impl Evidence {
    pub(in crate::compare) fn of(
        sides: &Sides,
        matches: &Matches,
        pairs: &[Estimates],
        can_measure: bool,
    ) -> Self {
        let manifest = &sides.b.run.manifest;
        let (mut checks, mut overall) = (Vec::new(), Vec::new());
        for pair in pairs.iter().filter(|pair| !pair.cases.is_empty()) {
            let mut subjects = Vec::new();
            for &cases in &pair.cases {
                subjects.push((Some(cases), Quantity::Time));
                if manifest.cases[cases[1]].timed_region {
                    subjects.push((Some(cases), Quantity::WholeProcess));
                } else if manifest.protocol == Protocol::WholeProcess {
                    subjects.push((Some(cases), Quantity::Execution));
                }
            }
            if manifest.request.workload.is_library() {
                subjects.push((None, Quantity::StartUp));
            }
            checks.extend(
                subjects
                    .into_iter()
                    .filter_map(|(cases, quantity)| Check::of(sides, pair.rows, cases, quantity)),
            );
            if let Some(mean) = pair.overall.filter(|_| pair.cases.len() > 1) {
                overall.push((pair.rows, pair.pair.b.clone(), mean));
            }
        }
        let mut controls = controls_of(sides.b);
        if !sides.paired {
            controls.extend(controls_of(sides.a));
        }
        Self { checks, overall, controls, obstacles: Obstacles::of(sides, matches, pairs), can_measure }
    }
}

impl Check {
    /// `None` where the rows have no such time, as a native program has no execution of its own.
    fn of(sides: &Sides, rows: [usize; 2], cases: Option<[usize; 2]>, quantity: Quantity) -> Option<Self> {
        let observed = sides.observe(&Subject { rows, cases, metric: quantity.metric() });
        let ratio = sides.ratio(&[&observed])?;
        let (manifest, case) = (&sides.b.run.manifest, cases.map(|[_, in_b]| in_b));
        let (row_a, row_b) = (&sides.a.run.manifest.rows[rows[0]], &manifest.rows[rows[1]]);
        let is_users_module = !manifest.request.workload.programs().is_empty() && !row_b.is_native();
        Some(Self {
            rows,
            row: row_b.id.clone(),
            case: case.map(|case| (case, manifest.cases[case].name.clone())),
            quantity,
            ratio,
            a_ns: observed.times()[0],
            processes: observed
                .of_side(1)
                .iter()
                .map(|seen| sides.b.processes(case, rows[1], seen.pass))
                .sum(),
            layouts: Layouts::of(&observed, rows.into_iter().find_map(|row| sides.b.why_no_layouts(row))),
            is_changed_module: is_users_module && row_a.module_sha256 != row_b.module_sha256,
            layout_cost: layout_cost(row_b),
        })
    }
}

/// A native program's build is not timed, so it is taken to be the dearest.
fn layout_cost(row: &Row) -> f64 {
    if row.is_native() {
        return f64::MAX;
    }
    row.compilation.map_or(0.0, |compilation| compilation.cpu_seconds)
}

impl Layouts {
    fn of(observed: &Observed, why_not: Option<&str>) -> Self {
        let Observed::Together { as_built, laid_out } = observed else { return Self::Untried };
        if observed.has_every_layout() {
            return Self::Measured(LayoutEffect::of(as_built, laid_out));
        }
        match why_not {
            Some(reason) => Self::Unavailable(reason.to_owned()),
            None if laid_out.is_empty() => Self::Untried,
            None => Self::Begun,
        }
    }
}

impl LayoutEffect {
    fn of(as_built: &[Observation], laid_out: &[Observation]) -> Self {
        let (mut best, mut worst) = ([f64::INFINITY; 2], [0.0_f64; 2]);
        for layout in 0..LAYOUTS {
            let own = Vec::from_iter(laid_out.iter().copied().filter(|seen| seen.layout == Some(layout)));
            for (side, mean) in means_of(&own).into_iter().enumerate() {
                best[side] = best[side].min(mean);
                worst[side] = worst[side].max(mean);
            }
        }
        let [a, b] = means_of(as_built);
        Self {
            as_built: b / a,
            passes_as_built: as_built.len(),
            at_best: best[1] / best[0],
            spread: [0, 1].map(|side| worst[side] / best[side]),
        }
    }
}

fn controls_of(side: &Side) -> Vec<Control> {
    let manifest = &side.run.manifest;
    let Some(control) = manifest.rows.iter().position(Row::is_control) else { return Vec::new() };
    let rows = [side.samples.original, control];
    let controls = manifest.cases.iter().enumerate().filter_map(|(index, case)| {
        let [original, copy] = rows.map(|row| side.times(&Metric::TIME, Some(index), row));
        let ratio = Mean::ratio(&side.observations(&original, &copy))?.estimate(side.stopping).value();
        Some(Control { rows, case: (index, case.name.clone()), ratio })
    });
    controls.collect()
}
