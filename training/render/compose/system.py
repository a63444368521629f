"""What the operating system draws: the status bar, the navigation bar and keyboards."""

from training.render.compose.node import Node
from training.render.compose.parts import Parts, Say

_QWERTY = "qwertyuiop asdfghjkl zxcvbnm"
_LAYOUTS = {
    "de": "qwertzuiopü asdfghjklöä yxcvbnm",
    "fr": "azertyuiop qsdfghjklm wxcvbn",
    "es": "qwertyuiop asdfghjklñ zxcvbnm",
    "ru": "йцукенгшщзх фывапролджэ ячсмитьбю",
    "ko": "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ ㅁㄴㅇㄹㅎㅗㅓㅏㅣ ㅋㅌㅊㅍㅠㅜㅡ",
    "ar": "ضصثقفغعهخحج شسيبلاتنمكط ذءؤرىةوزظد",
    "hi": "अआइईउऊएऐओऔ कखगघचछजझटठ तथदधनपबम",
    "ja": "あかさたな はまやらわ んーっ",
}


def status_bar(ui: Parts) -> Node:
    ios, hour = ui.theme.ios, ui.rng.randint(1, 23)
    clock = ui.text(f"{hour}:{ui.rng.randrange(60):02d}", bare=True)
    icons = "ionicons" if ios else ui.rng.choice(("material-rounded", "material-sharp", "bootstrap"))

    def icon(name: str) -> Node:
        return ui.icon(name, size=19 if ios else 15, bare=True, filled=True, set=icons)

    alerts = [] if ios else [icon(ui.any_icon()) for _ in range(ui.rng.choice((0, 0, 1, 2, 3)))]
    network = (
        ui.text(ui.rng.choice(("5G", "LTE", "4G")), bare=True, size=0.75) if ui.chance(0.25) else icon("wifi")
    )
    charge = ui.text(f"{ui.rng.randint(5, 100)}%", bare=True) if not ios and ui.chance(0.45) else None
    state = [icon("signal"), network, charge, icon("battery")]
    late = not ios and ui.chance(0.2)
    sides = (alerts, [*state, clock]) if late else ([clock, *alerts], state)
    tall = ios and ui.theme.height > 800 and ui.theme.width < 500
    return ui.box(
        "status_bar",
        (ui.line(*side, gap=5) for side in sides),
        "status_bar",
        height=ui.rng.choice((47, 54)) if tall else 22 if ios else ui.rng.choice((24, 24, 28, 36)),
        island=tall and ui.chance(0.3),
        shade=not ios and ui.chance(0.25),
    )


def navigation_bar(ui: Parts) -> Node:
    if ui.theme.ios or ui.chance(0.55):
        return ui.box("navigation_bar", (), "navigation_bar")
    icons, filled = ui.rng.choice(("material-rounded", "lucide", "ionicons")), ui.chance(0.5)
    names = ("nav_back", "nav_home", "nav_recents")
    keys = (ui.tool(name, size=19, bare=True, filled=filled, set=icons) for name in names)
    return ui.box("navigation_bar", keys, "navigation_bar", black=ui.chance(0.5))


def keyboard(ui: Parts, *, numeric: bool) -> Node:
    def key(say: Say = "", icon: str = "", width: float = 1, **style: bool) -> Node:
        node = ui.element("key", "key", say, icon, width=width, **style)
        node.enabled = True
        return node

    ios = ui.theme.ios
    erase = key(icon="backspace", width=1 if numeric else 1.4, special=True)
    if numeric:
        rows = [[key(digit) for digit in digits] for digits in ("123", "456", "789")]
        rows.append([key(ui.rng.choice(".,"), special=True), key("0"), erase])
    else:
        layout = _LAYOUTS.get(ui.theme.language, _QWERTY) if ui.chance(0.85) else _QWERTY
        rows = [
            [key(letter) for letter in row] for row in (layout.upper() if ui.chance(0.35) else layout).split()
        ]
        rows[2] = [key(icon="shift", width=1.4, special=True), *rows[2], erase]
        space = key(ui.say("space") if ios else "", width=4.5, space=True)
        if ios:
            enter = key(ui.say(ui.rng.choice(("Done", "Go", "Search"))), width=2.4, special=True)
            rows.append(
                [
                    key("123", width=1.3, special=True),
                    key(icon="emoji", width=1.3, special=True),
                    space,
                    enter,
                ]
            )
        else:
            enter = key(icon=ui.rng.choice(("enter", "check", "search")), width=1.5, action=True)
            rows.append(
                [key("?123", width=1.5, special=True), key(","), key(icon="emoji"), space, key("."), enter]
            )
            rows[:0] = [[key(digit) for digit in "1234567890"]] if ui.chance(0.25) else []
    strip = None
    if not numeric and ui.chance(0.65):
        tools = [key(icon=name, flat=True) for name in ("grid", "image", "settings", "mic")]
        strip = ui.box(
            "keys",
            tools if not ios and ui.chance(0.5) else [key(ui.pick("tabs"), flat=True) for _ in range(3)],
        )
    return ui.box(
        "keyboard",
        (strip, *(ui.box("keys", row, indent=len(row) == 9 and row is rows[-3]) for row in rows)),
        "keypad" if numeric else "keyboard",
        height=28 if ui.theme.height < 500 else ui.rng.randint(38, 46),
        borderless=not ios and ui.chance(0.25),
        over=ios or ui.chance(0.4),
    )
