"""cobrapy models as bodies, and a stand-in for `cobra.sampling.sample`."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

from . import _native
from .bodies import Body
from .errors import InputError

Terms: TypeAlias = dict[str, float]


def _limits(limited: Any) -> tuple[float, float]:
    lower, upper = limited.lb, limited.ub
    return -math.inf if lower is None else float(lower), math.inf if upper is None else float(upper)


def _linear(subject: str, expression: Any) -> tuple[Terms, float]:
    """The coefficients by the names of their variables, and the constant."""
    terms, constant = {}, 0.0
    for term, coefficient in expression.expand().as_coefficients_dict().items():
        if term.is_Number:
            constant += float(term * coefficient)
        elif term.is_Symbol:
            terms[term.name] = float(coefficient)
        else:
            raise InputError(f"{subject} is not linear: it has the term `{term}`")
    return terms, constant


def _rows(solver: Any) -> Iterator[tuple[Any, Terms, float]]:
    """Each constraint with its terms and its constant. Only the solver knows all that has been done to a model."""
    if not solver.interface.__name__.startswith("optlang.glpk"):
        yield from ((row, *_linear(f"the constraint `{row.name}`", row.expression)) for row in solver.constraints)
        return
    # GLPK is the default, and going through symbolic expressions would take longer than sampling does.
    import swiglpk as glpk

    problem, constraints = solver.problem, solver.constraints
    names = ["", *(glpk.glp_get_col_name(problem, j + 1) for j in range(glpk.glp_get_num_cols(problem)))]
    columns, values = glpk.intArray(len(names)), glpk.doubleArray(len(names))
    for i in range(1, glpk.glp_get_num_rows(problem) + 1):
        entries = range(1, glpk.glp_get_mat_row(problem, i, columns, values) + 1)
        yield constraints[glpk.glp_get_row_name(problem, i)], {names[columns[k]]: values[k] for k in entries}, 0.0


class _Fluxes:
    """A flux is a forward variable minus a reverse one. Uniform draws of those two would not be uniform in it."""

    def __init__(self, model: Any) -> None:
        self.limits: dict[str, tuple[float, float]] = {}
        for variable in model.variables:
            if variable.type != "continuous":
                raise InputError(f"the variable `{variable.name}` is {variable.type}, so the set is not convex")
            self.limits[variable.name] = _limits(variable)
        self.variables: list[tuple[str, float, float]] = []
        # For each of the solver's variables: its column, and the forward and the reverse variable of that.
        self.places: dict[str, tuple[int, str, str | None]] = {}
        for reaction in model.reactions:
            forward, reverse = reaction.id, reaction.reverse_id
            (least, most), (least_back, most_back) = self.limits[forward], self.limits[reverse]
            self.places[forward] = self.places[reverse] = (len(self.variables), forward, reverse)
            self.variables.append((forward, least - most_back, most - least_back))

    def fold(self, subject: str, terms: Terms) -> list[tuple[int, float]]:
        """The same in net fluxes. A variable that the user has added gets a column once it is used."""
        folded = {}
        for name in terms:
            if name not in self.places:
                self.places[name] = (len(self.variables), name, None)
                self.variables.append((name, *self.limits[name]))
            column, forward, reverse = self.places[name]
            ahead, back = terms.get(forward, 0.0), terms.get(reverse or "", 0.0)
            if reverse is None or ahead == -back or self.limits[reverse] == (0, 0):
                folded[column] = ahead
            elif self.limits[forward] == (0, 0):
                folded[column] = -back
            else:
                raise InputError(
                    f"{subject} cannot be stated in net fluxes: it gives the two directions of the reversible reaction "
                    f"`{forward}` the coefficients {ahead:g} and {back:g}, which are not opposite"
                )
        return list(folded.items())


def from_cobra(model: Any) -> Body:
    """The flux space of a cobrapy model as it is now, with its bounds, knock-outs, medium and added constraints.

    The variables are the net fluxes, and then any that the user has added and used. The law is uniform in all of them
    together. Integer variables, and constraints that cannot be stated in net fluxes, are refused by name.
    """
    model.solver.update()
    fluxes, rows = _Fluxes(model), []
    for constraint, terms, constant in _rows(model.solver):
        name, (lower, upper) = constraint.name, _limits(constraint)
        if math.isfinite(lower) or math.isfinite(upper):
            label = f"balance of {name}" if model.metabolites.has_id(name) else name
            rows.append((label, fluxes.fold(f"the constraint `{name}`", terms), (lower - constant, upper - constant)))
    try:
        terms, constant = _linear("the objective", model.objective.expression)
        costs = dict(fluxes.fold("the objective", terms))
    except InputError as error:
        return Body(_native.Problem.network(fluxes.variables, rows), objective_fault=str(error))
    problem = _native.Problem.network(fluxes.variables, rows)
    return Body(
        problem.with_objective([costs.get(j, 0) for j in range(problem.size)], model.objective.direction, constant)
    )


def sample(
    model: Any, n: int, method: str = "auto", thinning: int = 100, processes: int = 1, seed: int | None = None
) -> Any:
    """Gives a DataFrame of `n` uniform flux vectors, with a column for each reaction, as `cobra.sampling.sample` does.

    The draws are nearly independent and made on all cores, so `method`, `thinning` and `processes` have no effect.
    """
    from ._jobs import sample as sample_body

    if method not in ("auto", "chrr", "optgp", "achr"):
        raise InputError(f"there is no method `{method}`; choose one of auto, chrr, optgp, achr")
    return sample_body(from_cobra(model), n, seed=seed).to_pandas().iloc[:, : len(model.reactions)]
