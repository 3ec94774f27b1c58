//! Draws from the standard normal distribution.

use std::f64::consts::TAU;

use rand::{RngExt, rngs::StdRng};

/// Box and Muller's transform.
pub(crate) fn normal(random: &mut StdRng) -> f64 {
    (-2.0 * (1.0 - random.random::<f64>()).ln()).sqrt() * (TAU * random.random::<f64>()).cos()
}
