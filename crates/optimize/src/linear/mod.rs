//! Linear programs by the sparse primal-dual solver. Its every answer is checked against the program as stated.

mod quality;
mod relaxation;

use isotrope_interior_point::{Care, Reached, SolverError, minimize};
use isotrope_oracles::{Control, Objective, Polytope, ProblemError, Sense, Subject};
use isotrope_prepare::{Findings, Outcome, PrepareError, Simplified, descending_ray, presolve};
use quality::Candidate;

use crate::ledger::Ledger;
use crate::{Certificate, Method, Settings, Solution, Status, Stop};

/// A point is checked once the solver's own gap is within this factor of the allowed one.
const WORTH_CHECKING: f64 = 1e3;

pub(crate) fn solve(
    polytope: &Polytope,
    objective: Option<&Objective>,
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Solution, Stop> {
    let nothing = Objective { terms: Vec::new(), constant: 0.0, sense: Sense::Minimize };
    let objective = objective.unwrap_or(&nothing);
    let solution = first_try(polytope, objective, settings, control)?;
    if solution.status != Status::NotConverged {
        return Ok(solution);
    }
    let again = |findings: &Findings, mut best: Solution| {
        // The same set with its hidden equalities made plain has an interior. Its duals would not serve the stated one.
        for (set, stated) in [(polytope, true), (&with_plain_equalities(polytope, findings)?, false)] {
            let next = follow_path(set, objective, Care::Tested, settings, control)?;
            let (iterations, status) = (best.iterations + next.iterations, next.status);
            if best.point.is_empty()
                || status == Status::Optimal
                || next.gap.unwrap_or(f64::MAX) < best.gap.unwrap_or(f64::MAX)
            {
                best = Solution { certificate: next.certificate.filter(|_| stated), ..next };
            }
            best = Solution { iterations, status, ..best };
            if status != Status::NotConverged {
                break;
            }
        }
        Ok(best)
    };
    // Presolve proves what the path could only suggest.
    let (status, certificate) = match decided(presolve(polytope, control))? {
        Some(Outcome::Empty(conflict)) => (Status::Infeasible, Certificate::Conflict(conflict)),
        Some(Outcome::Unbounded { .. }) if let Some(ray) = improving_ray(polytope, objective, control)? => {
            (Status::Unbounded, Certificate::Ray(ray))
        }
        Some(Outcome::Unbounded { findings, .. }) => return again(&findings, solution),
        Some(Outcome::Bounded(presolved)) => return again(presolved.findings(), solution),
        None => return Ok(solution),
    };
    let Solution { iterations, path, .. } = solution;
    Ok(Solution { iterations, path, certificate: Some(certificate), ..Solution::without_point(status, settings) })
}

fn with_plain_equalities(polytope: &Polytope, findings: &Findings) -> Result<Polytope, ProblemError> {
    let (mut bounds, mut limits) = (polytope.bounds().to_vec(), polytope.row_limits().to_vec());
    findings.fixed.iter().for_each(|&j| bounds[j] = (findings.point[j], findings.point[j]));
    for &constraint in &findings.hidden_equalities {
        if let Subject::Row(i) = constraint.subject {
            limits[i] = (polytope.limit(constraint), polytope.limit(constraint));
        }
    }
    let mut plain = Polytope::unnamed(bounds)?;
    for (row, (lower, upper)) in polytope.matrix().iter().zip(limits) {
        plain.add_row("", row.iter().copied(), lower, upper)?;
    }
    Ok(plain)
}

/// `None` if presolve ran out of precision.
fn decided<T>(outcome: Result<T, PrepareError>) -> Result<Option<T>, Stop> {
    match outcome {
        Err(PrepareError::Solver(SolverError::Undecided) | PrepareError::Inaccurate(_)) => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}

/// The optimum of `objective` on `polytope`, to the default tolerance, without looking for the reason if none is found.
pub fn quick_optimum(polytope: &Polytope, objective: &Objective, control: &Control<'_>) -> Option<f64> {
    let settings = Settings { method: Method::InteriorPoint, ..Settings::default() };
    let found =
        first_try(polytope, objective, &settings, control).ok().filter(|found| found.status == Status::Optimal)?;
    // The path only approaches an optimum of 0.
    Some(if found.value.abs() <= found.gap? { 0.0 } else { found.value })
}

fn first_try(
    polytope: &Polytope,
    objective: &Objective,
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Solution, Stop> {
    let solve = |set: &Polytope| follow_path(set, objective, Care::None, settings, control);
    // The path that is shown must be the central path of the stated program.
    let relaxed = if settings.path { None } else { relaxation::by_few_rows(polytope, solve)? };
    relaxed.map_or_else(|| solve(polytope), Ok)
}

fn follow_path(
    polytope: &Polytope,
    objective: &Objective,
    care: Care,
    settings: &Settings,
    control: &Control<'_>,
) -> Result<Solution, Stop> {
    let ((cost, constant), mut ledger) = (objective.to_minimize(polytope.variables()), Ledger::new(settings, control));
    let mut best = None::<Candidate>;
    let mut ending = Ok(Status::NotConverged);
    if let Some(simplified) = Simplified::new(polytope) {
        let own_cost = simplified.cost(&cost);
        let constant_cost = own_cost.iter().all(|&c| c == 0.0);
        let judge = |Reached { point, mut multipliers, mut gap, sizes }: Reached<'_>| {
            if constant_cost {
                multipliers.fill(0.0);
                gap = 0.0;
            }
            let point = simplified.point(&point);
            let value = constant + cost.iter().zip(&point).map(|(c, x)| c * x).sum::<f64>();
            let allowed = settings.tolerance() * value.abs().max(1.0);
            // The solver looks at the stop signal itself.
            let _ = ledger.iterate(&point, value);
            if gap > WORTH_CHECKING * allowed {
                return false;
            }
            let duals = simplified.duals(&cost, &multipliers);
            let candidate = Candidate::new(polytope, (&cost, value), point, duals, &simplified.point(sizes));
            ledger.solution.path.last_mut().into_iter().for_each(|step| step.gap = candidate.gap);
            let better = candidate.is_feasible
                && best.as_ref().is_none_or(|best| candidate.gap.unwrap_or(f64::MAX) <= best.gap.unwrap_or(f64::MAX));
            let met = better && candidate.gap.is_some_and(|gap| gap <= allowed);
            best = if better { Some(candidate) } else { best.take() };
            met
        };
        ending = match minimize(simplified.system(), &own_cost, care, control, judge) {
            Ok(()) => Ok(Status::Optimal),
            Err(SolverError::Undecided) => ending,
            Err(error) => Err(PrepareError::from(error).into()),
        };
    }
    let (mut solution, sign) = (ledger.close(ending)?, objective.sense.sign());
    if let Some(Candidate { point, value, gap, duals: (rows, variables), .. }) = best {
        let [rows, variables] = [rows, variables].map(|duals| duals.iter().map(|dual| sign * dual + 0.0).collect());
        let certificate = gap.map(|_| Certificate::Duals { rows, variables });
        solution = Solution { point, value, gap, certificate, ..solution };
    }
    Ok(solution.mapped(sign, <[f64]>::to_vec))
}

/// A direction of the polytope's recession cone along which the objective improves, if one is proved to exist.
pub(crate) fn improving_ray(
    polytope: &Polytope,
    objective: &Objective,
    control: &Control<'_>,
) -> Result<Option<Vec<f64>>, Stop> {
    Ok(decided(descending_ray(polytope, &objective.to_minimize(polytope.variables()).0, control))?.flatten())
}
