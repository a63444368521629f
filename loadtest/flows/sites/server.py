"""What the sites share. Each flow starts at /reset or /signed-out, which put the data back.

`/reset?then=users/` goes on to /admin/users/.
"""

import secrets
import sqlite3
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import django
from django.conf import settings
from django.core.management import call_command

_PASSWORD = "tulip-Mango7"
_APPS = ("auth", "contenttypes", "sessions", "messages", "staticfiles")

urlpatterns: list[Any] = []


def add_user(name: str, first: str, last: str, **fields: bool) -> Any:
    """The one named admin is who /reset signs in."""
    from django.contrib.auth.models import User

    return User.objects.create_user(
        name, f"{name}@example.com", _PASSWORD, first_name=first, last_name=last, **fields
    )


def serve(apps: Sequence[str], build: Callable[[], Any], **options: Any) -> None:
    """`build` adds the data, and returns the URLs to serve under /admin/."""
    port, database = sys.argv[1:]
    _configure(apps, database, options)
    from django.contrib.auth import login
    from django.contrib.auth.models import User
    from django.shortcuts import redirect
    from django.urls import path

    call_command("migrate", verbosity=0)
    urlpatterns.append(path("admin/", build()))
    original = sqlite3.connect(":memory:", check_same_thread=False)
    with closing(sqlite3.connect(database)) as live:
        live.backup(original)

    def reset(request: Any, signed_in: bool) -> Any:
        with closing(sqlite3.connect(database)) as live:
            original.backup(live)
        if signed_in:
            login(request, User.objects.get(username="admin"))
        return redirect("/admin/" + request.GET.get("then", ""))

    urlpatterns.append(path("reset", reset, {"signed_in": True}))
    urlpatterns.append(path("signed-out", reset, {"signed_in": False}))
    # `insecure` serves the styles without DEBUG.
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, insecure_serving=True)


def _configure(apps: Sequence[str], database: str, options: dict[str, Any]) -> None:
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    settings.configure(
        ALLOWED_HOSTS=["127.0.0.1"],
        SECRET_KEY=secrets.token_hex(),
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        # The default hasher is slow on purpose.
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        INSTALLED_APPS=[*apps, *(f"django.contrib.{name}" for name in _APPS)],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
        **options,
    )
    django.setup()
