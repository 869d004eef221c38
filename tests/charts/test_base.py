import random

from bagging_core.charts.base import plain_names


def test_names_that_begin_alike_lose_their_first_words_and_others_their_last():
    names = ["Customer left us", "Customer stayed", "Never a customer", "<b>"]
    assert plain_names(names, 8) == ["…left us", "…stayed", "Never a…", "&lt;b&gt;"]
    assert plain_names(names, 20)[:3] == names[:3]


def test_different_names_never_read_the_same():
    generator, words = random.Random(0), ["north", "northern", "shop", "open", "a", "1", "2"]
    for _ in range(300):
        names = [" ".join(generator.choices(words, k=generator.randint(1, 4))) for _ in range(8)]
        shown = plain_names(names, generator.randint(3, 12))
        assert len(set(shown)) == len(set(names)) == len(set(zip(names, shown, strict=True)))
