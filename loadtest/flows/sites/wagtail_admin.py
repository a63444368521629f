"""Wagtail's stock admin, with a few users, pages and redirects."""

from typing import Any

from loadtest.flows.sites.server import add_user, serve

_PARTS = ("contrib.redirects", "sites", "users", "documents", "images", "search", "admin")


def _build() -> Any:
    from django.urls import include
    from wagtail.contrib.redirects.models import Redirect
    from wagtail.models import Collection, Page

    add_user("admin", "Ines", "Moreau", is_superuser=True)
    add_user("jonas", "Jonas", "Berg")
    home = Page.objects.get(depth=2)
    home.title = home.draft_title = "Corner Bakery"
    home.save()
    for title in ("About us", "Breads", "Opening hours", "Summer menu"):
        home.add_child(instance=Page(title=title, live=title != "Summer menu"))
    for old, new in (("/jobs", "careers"), ("/offers", "sale"), ("/shop", "store")):
        Redirect.add_redirect(old, f"https://example.com/{new}")
    for name in ("Cakes", "Logos", "Staff photos"):
        Collection.get_first_root_node().add_child(name=name)
    return include("wagtail.admin.urls")


if __name__ == "__main__":
    serve(
        [*(f"wagtail.{part}" for part in _PARTS), "wagtail", "taggit"],
        _build,
        WAGTAIL_SITE_NAME="Corner Bakery",
        WAGTAILADMIN_BASE_URL="http://127.0.0.1",
        # These two would have the page call other hosts.
        WAGTAIL_ENABLE_UPDATE_CHECK=False,
        WAGTAIL_GRAVATAR_PROVIDER_URL=None,
    )
