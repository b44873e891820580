import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crib_env import BadCard, card_names
from crib_env.cards import RANKS, SUIT_SYMBOLS, SUITS
from crib_env.notation import parse_cards, parse_groups


@pytest.mark.parametrize(
    "text",
    [
        "TH 5S",
        "10h 5s",
        "10♥ 5♠",
        "10♥\ufe0f5♠\ufe0f",
        "♥10 ♠5",
        "h10,s5",
        "th;5s",
        "TH-5S",
        "10h5s",
        " th\t5S\r\n",
        ["10H", "5s"],
        [38, 19],
        "10 h 5 s",
        "['TH', '5S']",
        "ten of hearts, five of spades",
        "the 10 of Hearts and the 5 of Spades",
        "ten-of-hearts 5 spades",
        ["ten_of_hearts", "Five of ♠"],
    ],
)
def test_cards_as_people_type_them(text):
    assert card_names(parse_cards(text)) == "TH 5S"


@given(
    st.lists(st.integers(0, 51), unique=True, min_size=1, max_size=13),
    st.sampled_from([" ", ",", ", ", ";", "-", ""]),
    st.sampled_from([SUITS, SUITS.lower(), SUIT_SYMBOLS]),
    st.sampled_from(["T", "t", "10"]),
    st.sampled_from([1, -1]),
)
def test_every_spelling_gives_the_same_cards(cards, separator, suits, ten, order):
    halves = [[RANKS[card // 4].replace("T", ten), suits[card % 4]] for card in cards]
    assert parse_cards(separator.join("".join(each[::order]) for each in halves)) == tuple(cards)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1H", "ace or a ten"),
        ("5Z", "not a card"),
        ("5-5-X-X", "any card that counts ten"),
        ("jack of horses", "'HORSES' is not a card"),
        ("5H 5h", "twice"),
        ("5", "no suit"),
        ([52], "0 to 51"),
        ([True], "not a card"),
        (None, "not a card"),
        ("5H" * 600, "too long"),
    ],
)
def test_bad_cards_say_why(text, cause):
    with pytest.raises(BadCard, match=cause):
        parse_cards(text)


def test_a_bare_rank_must_fit_one_card():
    hand = parse_cards("5H 5S 9D KC")
    assert card_names(parse_cards("9 k", among=hand)) == "9D KC"
    assert card_names(parse_cards("55", among=hand)) == "5H 5S"
    assert card_names(parse_cards("5 5h", among=hand)) == "5S 5H"
    with pytest.raises(BadCard, match="5H or 5S"):
        parse_cards("5", among=hand)


def test_where_suits_do_not_matter_a_bare_rank_is_enough():
    hand = parse_cards("5H 5S 9D")
    assert card_names(parse_cards("five", among=hand, any_suit=True)) == "5H"
    assert card_names(parse_cards("5 5h", among=hand, any_suit=True)) == "5S 5H"
    with pytest.raises(BadCard, match="not enough"):
        parse_cards("555", among=hand, any_suit=True)


@given(st.lists(st.integers(0, 51), unique=True, min_size=7, max_size=7))
def test_cards_without_suits_get_ones_that_make_no_flush(cards):
    ranks = [RANKS[card // 4] for card in cards]
    (starter, hand), with_suits = parse_groups(ranks[6], "-".join(ranks[:6]))
    assert not with_suits
    assert [RANKS[card // 4] for card in hand + starter] == ranks
    assert len({*hand, *starter}) == 7
    assert max(sum(card % 4 == suit for card in hand) for suit in range(4)) < 4


@pytest.mark.parametrize("hand", ["2 3 4 J", "JC JD 4 5", "2c 3d 4h J", "J J J 5"])
@pytest.mark.parametrize("starter", ["5", "5S"])
def test_cards_without_suits_make_no_nobs(hand, starter):
    ((cut,), held), _ = parse_groups(starter, hand)
    assert f"J{SUITS[cut % 4]}" not in card_names(held)


def test_groups_share_one_deck():
    assert parse_groups((), "5h 6d", "7s") == ([(), (18, 21), (27,)], True)
    assert parse_groups("5c", "5 5 5")[0] == [(16,), (17, 18, 19)]
    with pytest.raises(BadCard, match="twice"):
        parse_groups("5h", "5h 6d")
    with pytest.raises(BadCard, match="five cards of rank 5"):
        parse_groups("5", "5 5 5 5")


@given(st.text() | st.text("A23456789TJQK10CDHS♥ ,-"))
def test_any_text_gives_cards_or_our_error(text):
    with contextlib.suppress(BadCard):
        cards = parse_cards(text, among=range(0, 52, 5))
        assert parse_cards(card_names(cards)) == cards
