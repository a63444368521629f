from random import Random

from training.render.compose.parts import Parts
from training.render.content.numbers import Formats
from training.render.content.words import Words
from training.render.kits import KITS
from training.render.style.theme import choose_theme


def parts(strings, seed, language="en", kit="procedural"):
    rng = Random(seed)
    theme = choose_theme(rng, KITS[kit], language)
    return Parts(rng, theme, Words(rng, strings, language), Formats.choose(rng, language), brief=False)
