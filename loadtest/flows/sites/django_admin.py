"""Django's stock admin, with a few users and groups."""

from typing import Any

from loadtest.flows.sites.server import add_user, serve


def _build() -> Any:
    from django.contrib import admin
    from django.contrib.auth.models import Group

    add_user("admin", "Dana", "Reyes", is_staff=True, is_superuser=True)
    add_user("bruno", "Bruno", "Costa", is_staff=True)
    add_user("chloe", "Chloe", "Martin")
    add_user("farid", "Farid", "Haddad")
    add_user("mei", "Mei", "Tanaka")
    Group.objects.bulk_create(Group(name=name) for name in ("Billing", "Editors", "Support"))
    return admin.site.urls


if __name__ == "__main__":
    serve(["django.contrib.admin"], _build)
