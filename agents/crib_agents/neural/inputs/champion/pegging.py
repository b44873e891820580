"""A pegging decision as the value network sees it: the table, and what each card would bring."""

import math

import numpy as np

from crib_agents.neural.blueprint import (
    NOT_SOLVED,
    STEPS_A_POINT,
    TOTALS,
    entry_of,
    find_position,
)
from crib_agents.neural.inputs.champion.beliefs import note_removal, write_belief
from crib_agents.neural.inputs.champion.choices import (
    NO_OPTION,
    Choices,
    Group,
    Phase,
    ramp,
    record_of,
)
from crib_agents.neural.inputs.champion.scores import (
    PEGGING_OUT,
    RACE,
    write_pegging_out,
    write_race,
)
from crib_agents.neural.inputs.fields import note_ranks
from crib_agents.neural.lines import may_be_theirs
from crib_agents.neural.stakes import PEGGED_SHARES, STAKES, USUAL_HAND, exchange_value, note_stakes
from crib_agents.scripted.inference import (
    FIRST_PART,
    part_of,
)
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size, suit_of, without_lowest
from crib_env.engine.hidden import ME, OPPONENT, ruled_out
from crib_env.engine.jit import Array, Record, each_row, kernel, scratch
from crib_env.engine.odds import of_rank, of_suit
from crib_env.engine.play import fitting, lay, playable
from crib_env.engine.scoring import hand_points, lay_points, onto, pips
from crib_env.engine.table import GAME, NOBODY
from crib_env.observation import Field
from crib_env.rules import SHOWN

POSITION = record_of(
    Group("race", RACE, "as it will stand once both hands are counted"),
    Group("pegging_out", PEGGING_OUT, "how near each is to that"),
    Field("mean_crib", 1, "with your throw and the starter, less a usual crib"),
    Field("held", 13, "your cards, by rank"),
    Field("laid", 13, "those that you have laid"),
    Field("they_laid", 13, "those that the opponent has"),
    Field("out_of_play", 13, "your throw and the starter"),
    Field("starter", 13, "its rank"),
    Field("passed_up", 13, "what the opponent missed, if it holds a card of each rank"),
    Field("top", 13, "the rank on top of the pile"),
    Field("second", 13, "the one beneath it"),
    Field("their_first", 13, "the opponent's first card, which says most about the rest"),
    Field("count", 31, "from 0 to 30"),
    Field("cards_they_laid", 5, "from 0 to 4"),
    Field("cards_held", 4, "from 1 to 4"),
    Field("too_low", 6, "how many low ranks the opponent's goes rule out, as ramps"),
    Field("third", 13, "the third rank down the pile"),
    Field("their_last", 13, "the opponent's latest card"),
    Field("first", 13, "your first card"),
    Field("gains", 8, "the share of a point's worth that lies in your next, and the next, ..."),
    Field("losses", 8, "the same for the opponent's"),
    Field("belief", 13, "how many cards of each rank the opponent may be expected to hold"),
    Field("hands", 2, "your hand's points and a guess at the opponent's, less a usual hand"),
    Field("one_suit", 1, "how strongly the opponent's cards suggest a flush"),
    Field("solved", 1, "whether the blueprint has this position"),
)
CARD = record_of(
    Field("rank", 13, "of this card"),
    Field("replies", 13, "the unseen cards of each rank that would fit on it"),
    Field("reply_points", 13, "those, times what each would score"),
    Field("points_back", 13, "those, times the most that you could score back"),
    Field("points", 1, "what it scores, the go aside"),
    Field("pegs_out", 1, "whether that is enough"),
    Field("shuts_out", 1, "whether no unseen card would fit on it"),
    Field("can_follow", 1, "whether another of your cards would"),
    Field("exchanges", 13, "the belief in each reply, times what it and your answer are worth"),
    Field("points_worth", 1, "what the scores add to the worth of its own points"),
    Field("ending", 1, "against one card or none, what the rest of the pegging is worth"),
    Field("one", 1, "always 1, so that its price is the value of the position"),
    Field("blueprint", 1, "the margin that follows its own points, where that is solved"),
    Field("total", 1, "the same for both seats' points together, less the usual"),
    Field("behind", 1, "how far that and its points leave it behind the blueprint's best card"),
    Field("removal", 1, "what your throw and the starter change in the sum of the exchanges"),
)
# The learned table has a row for each choice of ranks left in hand, and then for each rank laid
# at each count.
_FIRST_COUNT_KEY = int(FIRST_PART[4])

_USUAL_CRIB = 5
_RANKS_A_RAMP = 1.5


@kernel
def needs_after_hands(view: Record, odds: Record) -> tuple[int, int]:
    """What each player will still need after counting its hand, as far as the observer can tell."""
    mine = hand_points(view.kept[ME], view.starter, False, odds.book)
    theirs = int(odds.means[part_of(view.kept[OPPONENT]), rank_of(view.starter)] + 0.5)
    return view.need[ME] - mine, view.need[OPPONENT] - theirs


@kernel
def _write_scores(view: Record, odds: Record, stakes: Record, out: Record) -> None:
    mine, theirs = needs_after_hands(view, odds)
    shown = view.kept[OPPONENT]
    write_race(view, mine, theirs, out.race)
    write_pegging_out(view, out.pegging_out)
    out.mean_crib = (odds.means[part_of(view.thrown[ME]), rank_of(view.starter)] - _USUAL_CRIB) / 4
    out.hands[ME] = (view.need[ME] - mine - USUAL_HAND) / 8
    out.hands[OPPONENT] = (view.need[OPPONENT] - theirs - USUAL_HAND) / 8
    out.one_suit = (
        max(size(shown) - 1, 0) / 2 * (of_suit(shown, suit_of(lowest(shown))) == size(shown))
    )
    for point in range(len(out.gains)):
        share, values = 4 * PEGGED_SHARES[point], stakes.values
        out.gains[point] = share * (values[ME, point + 1] - values[ME, point])
        out.losses[point] = share * (values[OPPONENT, point + 1] - values[OPPONENT, point])


@kernel
def _write_cards(view: Record, out: Record) -> None:
    note_ranks(view.hand[ME], out.held)
    note_ranks(view.kept[ME] ^ view.hand[ME], out.laid)
    note_ranks(view.kept[OPPONENT], out.they_laid)
    note_ranks(view.thrown[ME] | 1 << view.starter, out.out_of_play)
    out.starter[rank_of(view.starter)] = 1
    out.count[view.count] = 1
    out.cards_they_laid[size(view.kept[OPPONENT])] = 1
    out.cards_held[size(view.hand[ME]) - 1] = 1
    ranks_too_low = size(ruled_out(view)) // 4
    for band in range(len(out.too_low)):
        out.too_low[band] = ramp(ranks_too_low / _RANKS_A_RAMP - band)

    mine_seen = theirs_seen = 0
    for place in range(view.laid):
        rank, depth = rank_of(view.played[place]), view.laid - place
        if view.laid_by[place] == ME:
            mine_seen += 1
            out.first[rank] += mine_seen == 1
        else:
            theirs_seen += 1
            out.their_first[rank] += theirs_seen == 1
            out.their_last[rank] += theirs_seen == size(view.kept[OPPONENT])
        if place >= view.pile_start:
            out.top[rank] += depth == 1
            out.second[rank] += depth == 2
            out.third[rank] += depth == 3


@kernel
def _write_card(
    view: Record,
    card: int,
    theirs: int,
    book: Record,
    stakes: Record,
    position: Record,
    out: Record,
) -> int:
    """`theirs` is every card that the opponent may hold. Gives what the card scores."""
    rank, rest = rank_of(card), view.hand[ME] ^ 1 << card
    points = lay_points(view.pile, view.count, rank, book)
    pile, count = onto(view.pile, rank), view.count + pips(rank)
    replies, own = theirs & fitting(count), exchange_value(stakes, points, 0)
    out.rank[rank], out.points, out.pegs_out = 1, points / 2, points >= view.need[ME]
    out.shuts_out, out.can_follow = replies == 0, rest & fitting(count) != 0
    out.points_worth, out.one = own - points, 1
    while replies:
        reply = rank_of(lowest(replies))
        unseen_share, against = of_rank(replies, reply) / 4, lay_points(pile, count, reply, book)
        answers, back = rest & fitting(count + pips(reply)), -1
        while answers:
            answer = rank_of(lowest(answers))
            back = max(back, lay_points(onto(pile, reply), count + pips(reply), answer, book))
            answers = without_lowest(answers)
        out.replies[reply] = unseen_share / 2
        out.reply_points[reply] = unseen_share * against / 2
        out.points_back[reply] = unseen_share * (back + 1) / 4  # any answer may bring the go
        exchange = exchange_value(stakes, points + max(back, 0), against)
        out.exchanges[reply] = position.belief[reply] * (exchange - own)
        replies &= ~cards_of_rank(reply)
    return points


@kernel
def _ending(
    views: Array, row: int, card: int, theirs: int, book: Record, stakes: Record, games: Array
) -> float:
    """What the rest is worth after the first of two cards, if the opponent holds `theirs`.

    `games` is scratch space.
    """
    games[0] = views[row]
    view, game = views[row], games[0]
    game.hand[OPPONENT] = theirs
    lay(game, card, book)
    while game.turn != NOBODY:
        lay(game, lowest(game.hand[game.turn]), book)
    return exchange_value(
        stakes, view.need[ME] - game.need[ME], view.need[OPPONENT] - game.need[OPPONENT]
    )


@kernel
def _mean_ending(
    views: Array,
    row: int,
    card: int,
    theirs: int,
    belief: Array,
    book: Record,
    stakes: Record,
    games: Array,
) -> float:
    """Over the last card that the opponent may hold, if it has one."""
    worth = 0.0 if theirs else _ending(views, row, card, 0, book, stakes, games)
    for last in range(13):
        if belief[last]:
            held = 1 << lowest(theirs & cards_of_rank(last))
            worth += belief[last] * _ending(views, row, card, held, book, stakes, games)
    return worth


@kernel
def _write_blueprint(view: Record, card: int, place: int, blueprint: Record, out: Record) -> None:
    entry = entry_of(place, view.hand[ME], card, blueprint)
    out.blueprint = blueprint.margins[entry] / STEPS_A_POINT
    out.total = blueprint.totals[entry] / STEPS_A_POINT if entry < TOTALS else 0


@kernel
def _write(views: Array, tables: Array, into: Choices) -> None:
    all_stakes, games = scratch(1, STAKES), scratch(1, GAME)
    removal = scratch(13, np.float32)
    for row in each_row(len(views)):
        view, odds, stakes = views[row], tables[0], all_stakes[0]
        book, position, theirs = odds.book, into.position[row], may_be_theirs(view)
        two_against_one = size(view.hand[ME]) == 2 and size(view.kept[OPPONENT]) >= 3  # or none
        read_off = two_against_one and odds.blueprint.solved != 0
        place = find_position(view, odds.blueprint)
        note_stakes(view, odds, stakes)
        into.worth[row], position.solved = stakes.worth, place != NOT_SOLVED
        _write_scores(view, odds, stakes, position)
        _write_cards(view, position)
        write_belief(view, theirs, read_off, odds, position)
        note_removal(theirs, position, removal)

        cards, best = playable(view, ME), -math.inf
        for option in range(SHOWN):
            if not cards:
                into.points[row, option], into.actions[row, option] = -math.inf, NO_OPTION
                continue
            card = lowest(cards)
            rank, out = rank_of(card), into.options[row, option]
            points = _write_card(view, card, theirs, book, stakes, position, out)
            for reply in range(13):
                out.removal += removal[reply] * out.exchanges[reply]
            if two_against_one:
                worth = _mean_ending(views, row, card, theirs, position.belief, book, stakes, games)
                out.ending = worth - points
            if place != NOT_SOLVED:
                _write_blueprint(view, card, place, odds.blueprint, out)
            guess = points + (out.ending if read_off else out.blueprint)
            into.points[row, option], into.actions[row, option] = guess, card
            best = max(best, guess)
            into.keys[row, option, 0] = part_of(view.hand[ME] ^ 1 << card)
            into.keys[row, option, 1] = _FIRST_COUNT_KEY + 13 * (view.count + pips(rank)) + rank
            cards &= ~cards_of_rank(rank)  # suits count for nothing in pegging
        for option in range(SHOWN):
            if place != NOT_SOLVED and into.actions[row, option] != NO_OPTION:
                into.options[row, option].behind = min(best - into.points[row, option], 1)


PEGGING = Phase("pegging", POSITION, CARD, SHOWN, _FIRST_COUNT_KEY + 32 * 13, "laid", _write)
