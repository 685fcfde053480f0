"""The blocked Gibbs kernel of the dense priors."""

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from genesift.inference.bayes import variates
from genesift.inference.bayes.chains import Kernel, Tick
from genesift.inference.bayes.covariance import ByGenes, BySamples, Covariance, weighted_gram
from genesift.inference.bayes.effects import draw_effects, reflect_effects
from genesift.inference.bayes.field import draw_field, field_shapes, redraw_scales
from genesift.inference.bayes.hyperparameters import (
    CHEAP_STEPS,
    proposals,
    update_given_effects,
    update_scales,
    update_strength,
)
from genesift.inference.bayes.state import State, start
from genesift.inference.bayes.tally import mean_effects
from genesift.models.arrays import product, row_products
from genesift.models.regression import Regression, linked_part_of, report

PERIOD = 7  # sweeps between renewals of the whole field, and one more for each 100 samples
FOCUS = 64  # genes whose scales are renewed in every sweep
CLEAR = 0.5  # a mean effect, beside the root mean square of all effects


def step(key: Array, state: State, model: Regression, tick: Tick) -> State:
    """Advance one sweep: the field; R², σ and the responses with the effects integrated out; the effects."""
    n_samples, n_nodes = model.X.shape
    random = variates.uniforms(
        key,
        focus=(2, len(tick.plan)),
        effects=n_nodes,
        samples=(2, n_samples),
        fixed=model.fixed.shape[1],
        strength=3 + CHEAP_STEPS,
        odds=3 + CHEAP_STEPS,
        collapsed=3 + proposals(model),
    )
    state = _update_field(key, state, model, tick, random)
    covariance: Covariance
    if model.by_samples:
        covariance = BySamples(model, state.field.variance, state.gram)
    else:
        covariance = ByGenes(model, state.field.variance, only_solves=not proposals(model))
    state, lower = update_scales(state, covariance, tick, random["collapsed"])
    regress = covariance.regression(state.at.log_odds, lower)
    state, predictor = draw_effects(state, model, regress, random)
    state, predictor = reflect_effects(state, predictor, model, regress, tick)
    return update_given_effects(state, predictor, model, tick, random)


def _update_field(key: Array, state: State, model: Regression, tick: Tick, random: dict[str, Array]) -> State:
    """The field given θ.

    A new field needs a new Gram matrix and a random number for every edge, which cost more than the rest of
    a sweep. So most sweeps renew only the scales of the genes in the plan.
    """

    def renew_all(state: State) -> State:
        if model.published:
            state = update_strength(state, model, tick, random["strength"])
        numbers = variates.uniforms(~key, **field_shapes(model.prior))
        field = draw_field(
            model.prior, jnp.exp(state.at.log_strength), state.at.effects, state.field, numbers
        )
        gram = weighted_gram(model.X, field.variance) if model.by_samples else state.gram
        return state._replace(
            field=field, gram=gram, field_part=linked_part_of(model, field.variance * field.pull)
        )

    def renew_focus(state: State) -> State:
        field = redraw_scales(state.field, state.at.effects, tick.plan, random["focus"])
        columns = model.X.at[:, tick.plan].get(mode="clip")
        change = columns * (field.variance - state.field.variance).at[tick.plan].get(
            mode="fill", fill_value=0
        )
        return state._replace(
            field=field,
            gram=state.gram + product(change, columns.T),
            field_part=state.field_part + row_products(change, field.pull[tick.plan]),
        )

    def settle_and_renew(state: State) -> State:
        return renew_all(state._replace(tally=state.tally.settle(model.prior, state.field, tick.plan)))

    if not model.by_samples:  # the samples then see every direction, so the tally goes unused
        return renew_all(state)
    return lax.cond(tick.sweep % (PERIOD + len(model.X) // 100) == 0, settle_and_renew, renew_focus, state)


def plan(model: Regression, states: State) -> np.ndarray:
    """The genes with the largest effects, whose scales mix slowest.

    A varying scale makes the tally of a linked gene noisier, which is worth it only for a clear effect. The
    others are left out, as a number past the last node.
    """
    at, sizes = states.at, np.abs(mean_effects(states.tally))
    scale = np.exp(at.log_noise + at.log_odds / 2) / np.sqrt(model.unit_variance)
    is_clear = sizes > CLEAR * np.sqrt(np.mean((scale[:, None] * at.effects) ** 2))
    top = np.argsort(-sizes, kind="stable")[: min(FOCUS, len(sizes) // 16)]
    is_wanted = is_clear | (model.prior.inverse_root_degree == 0)
    return np.where(is_wanted[top], top, len(sizes)).astype(np.int32)


GIBBS = Kernel(start, step, lambda state, model: report(model, state.at), plan)
