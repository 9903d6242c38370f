"""cobrapy models."""

import cobra
import numpy as np
import pytest

import isotrope as iso


@pytest.mark.parametrize("solver", ["glpk", "scipy"])
def test_the_model_is_taken_as_it_is_now(textbook, solver):
    model, reactions = textbook, textbook.reactions
    model.medium = model.medium | {"EX_o2_e": 5}
    model.genes.b1852.knock_out()
    waste = model.problem.Variable("waste", lb=0, ub=3)
    model.add_cons_vars([waste, model.problem.Variable("unused")])
    tied = reactions.PGI.flux_expression - 2 * reactions.ENO.flux_expression
    excreted = reactions.EX_ac_e.forward_variable + reactions.EX_for_e.flux_expression - waste
    model.add_cons_vars([model.problem.Constraint(tied + 1, lb=-20), model.problem.Constraint(excreted, lb=0, ub=0)])
    model.constraints["h2o_c"].ub = 1
    best = model.slim_optimize()
    model.solver = solver

    body = iso.from_cobra(model)
    assert body.names == [reaction.id for reaction in reactions] + ["waste"]
    assert iso.optimize(body).objective == pytest.approx(best, abs=1e-7)
    flux = iso.sample(body, seed=1).to_pandas()
    assert flux.EX_o2_e.min() >= -5 and (flux.G6PDH2r == 0).all() and (flux.PGI - 2 * flux.ENO).min() >= -21 - 1e-6
    assert np.allclose(flux.EX_ac_e + flux.EX_for_e, flux.waste)


def test_the_law_is_uniform_in_net_flux():
    model, metabolite = cobra.Model(), cobra.Metabolite("a")
    model.add_reactions([cobra.Reaction(name, lower_bound=-1, upper_bound=1) for name in ("made", "used")])
    model.reactions.made.add_metabolites({metabolite: 1})
    model.reactions.used.add_metabolites({metabolite: -1})
    square = iso.sample(model, 4000, seed=1).expectation(lambda flux: flux[0] ** 2)
    # Uniform forward and reverse variables would give 1/10.
    assert abs(square.mean - 1 / 3) < 4.5 * square.std_error < 0.1


def test_what_cannot_be_folded_is_refused_by_name(textbook):
    pgi = textbook.reactions.PGI
    total = pgi.forward_variable + pgi.reverse_variable
    for addition, words in [
        (textbook.problem.Constraint(total, ub=5, name="enzyme"), "`enzyme`.*`PGI`"),
        (textbook.problem.Variable("switch", type="binary"), "`switch` is binary"),
    ]:
        with textbook, pytest.raises(iso.InputError, match=words):
            textbook.add_cons_vars([addition])
            iso.from_cobra(textbook)
    textbook.objective = total
    assert iso.sample(textbook, 10).converged
    with pytest.raises(iso.InputError, match="the objective"):
        iso.optimize(textbook)


def test_the_stand_in_gives_cobrapys_form(textbook):
    theirs = cobra.sampling.sample(textbook, 10, method="achr", thinning=1, seed=1)
    ours = iso.cobra.sample(textbook, 10, method="achr", thinning=1, seed=1)
    assert ours.columns.equals(theirs.columns) and ours.index.equals(theirs.index) and ours.dtypes.equals(theirs.dtypes)
    assert set(cobra.sampling.ACHRSampler(textbook).validate(ours.to_numpy())) == {"v"}


def test_a_model_gives_the_same_draws_from_every_file(textbook, tmp_path):
    cobra.io.save_json_model(textbook, tmp_path / "model.json")
    cobra.io.save_matlab_model(textbook, tmp_path / "model.mat")
    expected = iso.sample(textbook, 50, seed=1, optimum_fraction=0.9)
    assert expected["Biomass_Ecoli_core"].min() >= 0.9 * 0.8739215
    for name in ("model.json", "model.mat"):
        assert iso.sample(tmp_path / name, 50, seed=1, optimum_fraction=0.9).to_pandas().equals(expected.to_pandas())
