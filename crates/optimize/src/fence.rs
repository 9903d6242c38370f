//! The dense methods need a bounded set. One that may not be gets a box around it, which grows until it no longer
//! matters.

use isotrope_oracles::{Control, Density, Polytope, Problem};
use isotrope_prepare::{Conflict, Outcome, presolve};

use crate::ledger::Ledger;
use crate::scene::Scene;
use crate::{
    Certificate, Method, Settings, Solution, Status, Stop, annealing, barrier, cutting, linear, perceptron,
    shadow_vertex,
};

/// The first box is this many times wider than the numbers that place the set, and each next one this many times more.
const GROWTH: (f64, f64) = (10.0, 100.0);
const MOST_BOXES: usize = 7;

pub(crate) fn solve(problem: &Problem, settings: &Settings, control: &Control<'_>) -> Result<Solution, Stop> {
    let polytope = problem.polytope();
    if problem.region().is_enclosed() {
        return solve_bounded(problem, settings, control);
    }
    let (mut centre, runaway) = match presolve(polytope, control)? {
        Outcome::Bounded(_) => return solve_bounded(problem, settings, control),
        Outcome::Empty(conflict) => return Ok(infeasible(conflict, settings)),
        Outcome::Unbounded { findings, runaway } => (findings.point, runaway),
    };
    if let (Some(objective), []) = (problem.objective(), problem.region().pieces())
        && let Some(ray) = linear::improving_ray(polytope, objective, control)?
    {
        return Ok(Solution {
            certificate: Some(Certificate::Ray(ray)),
            ..Solution::without_point(Status::Unbounded, settings)
        });
    }
    let mut reach = GROWTH.0 * centre.iter().fold(1.0, |most: f64, x| most.max(x.abs()));
    if let (None, Density::Function(oracle)) = (problem.objective(), problem.density()) {
        let guarantee = oracle.guarantee();
        centre.clone_from(&guarantee.start);
        reach = Some(guarantee.outer_radius)
            .filter(|radius| radius.is_finite())
            .unwrap_or(reach.max(guarantee.inner_radius));
    }
    let within = |reach: f64| {
        let mut bounds = vec![(f64::NEG_INFINITY, f64::INFINITY); centre.len()];
        runaway.iter().for_each(|&j| bounds[j] = (centre[j] - reach, centre[j] + reach));
        solve_bounded(&problem.clone().within(Polytope::unnamed(bounds)?)?, settings, control)
    };
    let (sign, mut inner) = (problem.objective().map_or(1.0, |objective| objective.sense.sign()), within(reach)?);
    for _ in 1..MOST_BOXES {
        if matches!(inner.status, Status::Halted(_) | Status::NotConverged) {
            return Ok(Solution { gap: None, ..inner });
        }
        reach *= GROWTH.1;
        let outer = within(reach)?;
        let (iterations, oracle_calls) = (inner.iterations + outer.iterations, inner.oracle_calls + outer.oracle_calls);
        let gain = sign * (inner.value - outer.value);
        if gain <= settings.tolerance() * inner.value.abs().max(1.0) {
            // Only a run that has ended well shows that the wider box holds nothing better.
            let confirmed = matches!(outer.status, Status::Optimal | Status::Approximate);
            let (status, gap) = if confirmed { (inner.status, inner.gap) } else { (outer.status, None) };
            return Ok(Solution { status, gap, iterations, oracle_calls, ..inner });
        }
        inner = Solution { iterations, oracle_calls, ..outer };
    }
    let runs_away = matches!(inner.status, Status::Optimal | Status::Approximate);
    Ok(if runs_away { Solution::without_point(Status::Unbounded, settings) } else { Solution { gap: None, ..inner } })
}

fn infeasible(conflict: Conflict, settings: &Settings) -> Solution {
    Solution {
        certificate: Some(Certificate::Conflict(conflict)),
        ..Solution::without_point(Status::Infeasible, settings)
    }
}

fn solve_bounded(problem: &Problem, settings: &Settings, control: &Control<'_>) -> Result<Solution, Stop> {
    let scene = match Scene::new(problem, control)? {
        Ok(scene) => scene,
        Err(conflict) => return Ok(infeasible(conflict, settings)),
    };
    let (mut ledger, origin) = (Ledger::new(settings, control), vec![0.0; scene.dimension()]);
    ledger.visit(&origin, scene.value(&origin)?);
    let ending = match settings.method {
        _ if origin.is_empty() || scene.cost.as_ref().is_some_and(|cost| cost.iter().all(|&c| c == 0.0)) => {
            ledger.bound(ledger.best());
            Ok(Status::Optimal)
        }
        Method::Annealing => annealing::run(&scene, &mut ledger),
        Method::Barrier if scene.cost.is_none() => barrier::mode::run(&scene, &mut ledger),
        Method::Barrier | Method::LeeSidford => barrier::run(&scene, &mut ledger),
        Method::Perceptron => perceptron::run(&scene, &mut ledger),
        Method::ShadowVertex => shadow_vertex::run(&scene, &mut ledger, 4 * (scene.facets.limits.len() + origin.len())),
        _ => cutting::run(&scene, &mut ledger),
    };
    let solution = ledger.close(ending)?;
    let (point, sign) =
        (scene.variables(&solution.point), problem.objective().map_or(1.0, |objective| objective.sense.sign()));
    Ok(Solution { point, ..solution.mapped(sign, |point| scene.unclamped_variables(point)) })
}
