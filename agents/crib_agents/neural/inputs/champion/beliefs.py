"""What the opponent is likely to hold, from its habits and from the cards that it has chosen."""

from crib_agents.neural.blueprint import weigh_last_card
from crib_agents.scripted.inference import note_points_missed, part_of
from crib_env.cards import CardSet
from crib_env.engine.bits import size
from crib_env.engine.hidden import OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.odds import of_rank

_DOUBT = 6  # how many times less likely a card is for each two points that it would have scored


@kernel
def write_belief(
    view: Record, theirs: CardSet, by_blueprint: bool, odds: Record, out: Record
) -> None:
    """The fields `passed_up` and `belief`. `theirs` is every card that the opponent may hold.

    Only a last card can be read `by_blueprint`.
    """
    note_points_missed(view, odds.book, out.passed_up)
    shown, total = part_of(view.kept[OPPONENT]), 0.0
    for rank in range(13):
        out.passed_up[rank] /= 2
        usual = of_rank(theirs, rank) * odds.holds[view.dealer, shown, rank]
        out.belief[rank] = usual if by_blueprint else usual / (1 + _DOUBT * out.passed_up[rank])
    if by_blueprint:
        weigh_last_card(view, theirs, odds, out.belief)
    for rank in range(13):
        total += out.belief[rank]
    scale = (4 - size(view.kept[OPPONENT])) / total if total else 0
    for rank in range(13):
        out.belief[rank] *= scale


@kernel
def note_removal(theirs: CardSet, position: Record, removal: Array) -> None:
    """The share of the belief in each rank that is owed to the cards out of play."""
    without = known = 0.0
    for rank in range(13):
        removal[rank] = position.out_of_play[rank] / max(of_rank(theirs, rank), 1)
        known += position.belief[rank]
        without += position.belief[rank] * (1 + removal[rank])
    for rank in range(13):
        removal[rank] = 1 - (1 + removal[rank]) * known / max(without, 1e-6)
