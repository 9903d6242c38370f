//! Rounding: coordinates in which a presolved problem is nearly isotropic, and the way back from them.

mod chart;
mod charted;
mod common_point;
mod fit;
mod inscribed;
mod measure;
mod moments;
mod propagation;
mod recentre;
mod reduced;
mod round_body;
mod size;
mod stand_in;
mod variable_map;

pub use charted::Charted;
use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;
pub use fit::{Fitted, Rounding};
pub use inscribed::{MOST_ELLIPSOID_FACETS, inscribed_ellipsoid};
use isotrope_linalg_kernels::{Lanes, SparseRows, dense};
use isotrope_oracles::{Cursor, Factor, Problem, Projection, Target};
pub use measure::Measure;
pub use reduced::{Layout, Reduced};
pub(crate) use reduced::{is_separable, seen_from};
use round_body::RoundBody;
pub use size::DenseSize;
pub(crate) use size::MOST_TALL_ENTRIES;
pub(crate) use variable_map::Source;
pub use variable_map::VariableMap;

/// A target that walks can sample, with the map back to the user's variables.
#[derive(Debug)]
pub struct Rounded {
    target: Target,
    projection: Projection,
    variables: VariableMap,
    /// The law's coordinates are `frame * (x - anchor)`, for the user's variables `x`.
    frame: SparseRows,
    anchor: Vec<f64>,
}

impl Rounded {
    /// The uniform law on an invertible image of a body that is isotropic by its symmetry, such as an ellipsoid, needs
    /// neither presolve nor rounding. `None` for any other problem.
    pub fn of_round_body(problem: &Problem) -> Option<Self> {
        let RoundBody { law, transform, map, outline } = RoundBody::of(problem)?;
        let (n, target) = (law.dimension(), Target::new(&law, transform));
        let moves: Vec<_> = outline.centre.iter().zip(&map.offset).map(|(centre, offset)| centre - offset).collect();
        let (projection, factors, anchor): (_, Vec<_>, Vec<_>) = match map.matrix.diagonal() {
            Some(diagonal) => {
                let anchor = moves.iter().zip(&diagonal).map(|(moved, entry)| moved / entry).collect();
                (Projection::identity(n), diagonal.iter().map(|entry| outline.spread / entry).collect(), anchor)
            }
            None => {
                let inverse = map.matrix.to_matrix().partial_piv_lu().inverse();
                let anchor = dense::apply(inverse.as_ref(), &moves);
                (Projection::new(Vec::new(), inverse), vec![outline.spread; n], anchor)
            }
        };
        let source =
            |j: usize| Source::Series { index: j, factor: factors[j], offset: anchor[j], bounds: Factor::FREE.limits };
        Some(Self {
            target,
            projection,
            variables: VariableMap((0..n).map(source).collect()),
            frame: map.matrix.clone(),
            anchor,
        })
    }

    /// The target. Its dimension is 0 if the set is a single point.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The map from the target's readout to the distinct series behind the user's variables.
    pub fn projection(&self) -> &Projection {
        &self.projection
    }

    /// The map from those series to the variables.
    pub fn variables(&self) -> &VariableMap {
        &self.variables
    }

    /// The user's variables at a point of the target.
    pub fn to_variables(&self, point: &[f64]) -> Vec<f64> {
        let mut series = vec![0.0; self.projection.series()];
        self.projection.apply(self.target.readout(&self.target.cursor(point)), 1, &mut series, 1);
        (0..self.variables.variables()).map(|j| self.variables.value(j, |index| series[index])).collect()
    }

    /// How the user's variables move along each coordinate of the target, one in each column.
    pub fn axes(&self) -> Mat<f64> {
        let (encoded, mut series) = (self.target.to_matrix(), vec![0.0; self.projection.series()]);
        let mut axes = Mat::zeros(self.variables.variables(), encoded.ncols());
        for k in 0..encoded.ncols() {
            let rates = Cursor(Lanes::from_slice(encoded.col_as_slice(k), 0.0));
            self.projection.apply(self.target.readout(&rates), 1, &mut series, 1);
            for (rate, source) in axes.col_as_slice_mut(k).iter_mut().zip(&self.variables.0) {
                *rate = if let Source::Series { index, factor, .. } = source { factor * series[*index] } else { 0.0 };
            }
        }
        axes
    }

    /// The point of the target for values of the user's variables, which must lie in the affine hull.
    pub fn to_point(&self, variables: &[f64]) -> Vec<f64> {
        let moves: Vec<_> = variables.iter().zip(&self.anchor).map(|(x, anchor)| x - anchor).collect();
        let (origin, scales) = self.target.readout_units();
        let coordinates = self.frame.apply(&moves).into_iter().zip(origin.iter().zip(scales));
        self.target.point_of(&coordinates.map(|(z, (origin, scale))| (z - origin) / scale).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests;
