"""What people commonly want from an app, and the labels and icons that serve each wish."""

from typing import NamedTuple


class Goal(NamedTuple):
    wish: str
    """Completes "How do I ...?"."""
    labels: tuple[str, ...]
    """A control that says exactly one of these serves it."""
    icon: str
    """The class of an icon that also serves it, if there is one."""
    hints: tuple[str, ...]
    """The goal counts as missing only if no word or icon name on the screen starts with one of these."""


def _goal(wish: str, labels: str, hints: str, icon: str = "") -> Goal:
    return Goal(wish, tuple(labels.split(", ")), icon, tuple(hints.split()))


_ACCOUNT = "log sign account regist join member password email facebook google connect person profile start"
_SHOP = "cart basket bag buy order checkout pay shop purchase price store upgrade premium"

GOALS = (
    _goal("log in", "Log in, Login, Sign in", _ACCOUNT),
    _goal("create an account", "Sign up, Register, Create account, Create an account", _ACCOUNT),
    _goal("log out", "Log out, Logout, Sign out", "log sign exit account power quit"),
    _goal("reset my password", "Forgot password, Forgot your password, Reset password", f"forg {_ACCOUNT}"),
    _goal("search", "Search", "search find look zoom explor discover browse", "search"),
    _goal(
        "open the settings", "Settings, Preferences", "setting pref option config wrench slider", "settings"
    ),
    _goal("share this", "Share", "shar send invit tell facebook twitter export", "share"),
    _goal("save my changes", "Save, Save changes", "sav done apply ok check updat confirm submit set"),
    _goal("delete this", "Delete, Remove", "delet remov trash clear discard eras minus close", "trash"),
    _goal("edit this", "Edit", "edit chang modif renam updat customi", "edit"),
    _goal("skip this step", "Skip, Not now, Maybe later", "skip later now no next contin close cancel"),
    _goal("refresh the page", "Refresh, Reload", "refresh reload sync updat retry again redo", "refresh"),
    _goal("download this", "Download", "download install sav offline get export", "download"),
    _goal("filter the results", "Filter, Filters", "filter refin sort slider categor all", "filter"),
    _goal("sort the list", "Sort, Sort by", "sort order filter new recent popular swap"),
    _goal(
        "get help", "Help, FAQ, Support", "help faq support contact info question guid how tutorial", "help"
    ),
    _goal("send feedback", "Feedback, Send feedback", "feedback contact rat review report support help mail"),
    _goal("rate the app", "Rate us, Rate app, Rate this app, Rate the app", "rat review star feedback like"),
    _goal("read the privacy policy", "Privacy policy", "priva polic term legal about agree info"),
    _goal("read the terms", "Terms of service, Terms of use", "term polic legal about agree condition licen"),
    _goal("see my notifications", "Notifications", "notif alert bell inbox messag remind activit", "bell"),
    _goal("open my shopping cart", "Cart, My cart, Basket", _SHOP, "cart"),
    _goal("pay for my order", "Checkout, Check out, Pay now, Place order", f"card wallet dollar {_SHOP}"),
    _goal("see my favorites", "Favorites, My favorites, Favourites", "fav heart star sav bookmark like wish"),
    _goal("see my history", "History", "histor recent past log clock activit previous"),
    _goal("open my profile", "Profile, My profile, My account", f"me user {_ACCOUNT}"),
    _goal("invite a friend", "Invite friends, Invite a friend, Invite", "invit friend shar refer people add"),
    _goal("change the language", "Language, Change language", "lang english translat globe setting region"),
    _goal("take a photo", "Take photo, Take a photo, Camera", "camera photo pic captur scan imag", "camera"),
    _goal("scan a code", "Scan, Scan barcode", "scan barcode qr code camera"),
    _goal("print this", "Print", "print pdf export shar", "print"),
    _goal("see a map", "Map, View map, Map view", "map locat direction near navigat compass address"),
    _goal("try again", "Retry, Try again", "retry again try refresh reload restart reset undo"),
    _goal("subscribe", "Subscribe, Subscribe now", "subscri follow premium upgrad join pro sign trial"),
    _goal("accept", "Accept, I agree, Agree", "accept agree ok allow yes contin confirm got check"),
    _goal("cancel", "Cancel", "cancel close back no dismiss chevron skip exit later"),
    _goal("go on to the next step", "Next, Continue", "next contin forward start go ok done chevron skip"),
)

ENGLISH = frozenset(
    word
    for goal in GOALS
    for word in " ".join((goal.wish, *goal.labels, "and you with for from all new more")).lower().split()
    if len(word) > 2
)
"""Words that show a screen to be in English."""

_VERBS = "add allow apply buy confirm connect done find finish get go join ok play send start submit view"
ACTIONS = frozenset(_VERBS.split()).union(text.lower().split()[0] for goal in GOALS for text in goal.labels)
"""Words that a button's label starts with."""

# Samples name only these icon classes, because the others are too easily misread.
_PLAIN_ICONS = (
    "back arrow, menu, search, close, check mark, share, settings, heart, star, home, person, bell, mail, "
    "phone, trash, refresh, download, camera, microphone, play, location pin, calendar, clock, info, help, "
    "lock, cart, filter, print"
)
ICONS = {name: name for name in _PLAIN_ICONS.split(", ")}
"""What a sample calls each class."""
ICONS |= {"more vertical": "three-dot", "add": "plus", "edit": "pencil"}
